import { attempt, ProvisoError } from '../../util/errors.ts';
import { type Json, type JsonObject, listAt, stringAt, valueAt } from '../../util/json.ts';
import { itemsOf } from '../../model/source.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { readYaml } from '../documents.ts';
import { isInline, keyFor } from './references.ts';
import type { Stage, StagedLayer } from './stage.ts';

const GENERATORS = { configMapGenerator: 'ConfigMap', secretGenerator: 'Secret' };
const SCALABLE = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'];

type IsPresent = (kind: string | undefined, name: string | undefined) => boolean;

/**
 * Kustomize fails on a patch, a count or a generator for an object that is not there. Where a base or a chart could
 * not be fetched, those for its objects are taken out, so that the other objects can still be built.
 */
export async function withoutPatchesForMissing(stage: Stage): Promise<StagedLayer[]> {
  const isPresent = await presenceIn(stage);
  return Promise.all(
    stage.layers.map(async (staged) => ({ ...staged, kustomization: await pruned(staged, isPresent) })),
  );
}

async function presenceIn({ graphs, objects, downloads, layers }: Stage): Promise<IsPresent> {
  const files = await Promise.all(
    graphs.flatMap(({ graph, inputs }) => graph.manifests.map((entry) => readYaml(inputs.snapshot, entry))),
  );
  const downloaded = await Promise.all(downloads.map((bytes) => attempt(documentsIn(bytes.toString()))));
  const written = [
    ...files.flatMap(({ documents }) => documents.map(({ value }) => value)),
    ...downloaded.flatMap((values) => (values instanceof ProvisoError ? [] : values)),
  ].flatMap((value) => itemsOf(value).map((item) => item.value));
  const generated = layers.flatMap(({ kustomization }) =>
    Object.entries(GENERATORS).flatMap(([field, kind]) =>
      listAt(kustomization, keyFor(kustomization, field))
        .filter((generator) => !altersAnother(generator))
        .map((generator) => ({ kind, metadata: { name: stringAt(generator, 'name') } })),
    ),
  );
  const byKind = Map.groupBy([...written, ...objects, ...generated], (object) => stringAt(object, 'kind'));
  const renames = layers.some(({ kustomization }) =>
    Object.keys(kustomization).some((key) => /^name(?:pre|suf)fix$/i.test(key)),
  );
  return (kind, name = '') =>
    (byKind.get(kind) ?? [])
      .map((object) => stringAt(object, 'metadata', 'name') ?? '')
      .some((present) => (renames ? name.includes(present) : name === present));
}

async function pruned(
  { kustomization, layer, inputs }: StagedLayer,
  isPresent: IsPresent,
): Promise<JsonObject> {
  /** The patches that are left, or undefined where all are. */
  async function left(reference: string): Promise<string[] | undefined> {
    const entry = isInline(reference)
      ? undefined
      : await inputs.snapshot.resolve(`${layer.folder}/${reference}`);
    const patches = await documentsIn(entry ? await inputs.snapshot.text(entry) : reference);
    const kept = patches.filter(
      (patch) =>
        !valueAt(patch, 'kind') || isPresent(stringAt(patch, 'kind'), stringAt(patch, 'metadata', 'name')),
    );
    return kept.length === patches.length ? undefined : kept.map((patch) => JSON.stringify(patch));
  }
  const prune: Record<string, (entry: Json) => Promise<Json[]> | Json[]> = {
    async patches(entry) {
      // A patch with a selector may match nothing.
      if (valueAt(entry, 'target')) return [entry];
      const reference =
        typeof entry === 'string' ? entry : (stringAt(entry, 'path') ?? stringAt(entry, 'patch'));
      return (
        (await left(reference ?? ''))?.map((patch) => ({ patch, options: valueAt(entry, 'options') })) ?? [
          entry,
        ]
      );
    },
    patchesStrategicMerge: async (entry) => (typeof entry === 'string' && (await left(entry))) || [entry],
    replicas: (entry) => (SCALABLE.some((kind) => isPresent(kind, stringAt(entry, 'name'))) ? [entry] : []),
  };
  for (const [field, kind] of Object.entries(GENERATORS))
    prune[field] = (entry) =>
      altersAnother(entry) && !isPresent(kind, stringAt(entry, 'name')) ? [] : [entry];
  const result: JsonObject = { metadata: { name: 'staged' }, ...kustomization };
  for (const [field, each] of Object.entries(prune)) {
    const key = keyFor(kustomization, field);
    if (result[key])
      result[key] = (await Promise.all(listAt(kustomization, key).map(async (entry) => each(entry)))).flat();
  }
  return result;
}

function altersAnother(generator: Json): boolean {
  return /^(?:merge|replace)$/.test(stringAt(generator, 'behavior') ?? '');
}

async function documentsIn(text: string): Promise<Json[]> {
  return parseYaml(text, 'a patch', { lastKeyWins: true }).flatMap(({ value }) =>
    value === null ? [] : [value],
  );
}
