import { posix } from 'node:path';
import type { KubeObject } from '../../kube/object.ts';
import { isUnavailable, shownAddress, unavailable } from '../../remote/address.ts';
import { isWebUrl, remoteBaseOf } from '../../remote/kustomize-address.ts';
import { jsonDigest } from '../../util/digest.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { mapStrings } from '../../util/json-edit.ts';
import { type JsonObject, listAt, objectAt, stringsAt } from '../../util/json.ts';
import { checkCount, LIMITS } from '../../util/limits.ts';
import { quoted } from '../../util/words.ts';
import { Inputs } from '../inputs.ts';
import { SCRATCH } from '../sandbox.ts';
import { type BuildContext, fetchedInputs } from '../source.ts';
import { type KustomizeGraph, type Layer, walkKustomization } from './graph.ts';
import { keyFor, type Reference } from './references.ts';

/** A kustomization as Kustomize gets it: all that it names is on disk beside it. */
export interface StagedLayer {
  /** Of its file in the sandbox. */
  path: string;
  kustomization: JsonObject;
  /** Where its files are read from. */
  layer: Layer;
  inputs: Inputs;
}

/** What is put into the sandbox beside the target's own files. */
export interface Stage {
  files: Map<string, string | Uint8Array | Inputs>;
  layers: StagedLayer[];
  /** The target's own, and those of its remote bases. */
  graphs: { graph: KustomizeGraph; inputs: Inputs }[];
  /** What charts and encrypted files give. */
  objects: KubeObject[];
  downloads: Buffer[];
  /** Why each base, file or chart that is left out could not be had. */
  missing: ProvisoError[];
}

/** Fetches what a kustomization names, renders its charts, and rewrites it to name the results. */
export async function stageKustomization(
  rootGraph: KustomizeGraph,
  rootInputs: Inputs,
  context: BuildContext,
  withOverrides: (kustomization: JsonObject) => JsonObject,
): Promise<Stage> {
  const stage: Stage = { files: new Map(), layers: [], graphs: [], objects: [], downloads: [], missing: [] };
  let remotes = 0;

  async function stageGraph(graph: KustomizeGraph, inputs: Inputs, mount: string): Promise<void> {
    stage.graphs.push({ graph, inputs });
    await Promise.all(
      graph.layers.map(async (layer) => {
        const written = layer === rootGraph.layers[0] ? withOverrides(layer.written) : layer.written;
        const kustomization = withCurrentPatches(
          await stageLayer(layer, written, posix.join(mount, layer.folder)),
          layer.path,
          context,
        );
        stage.layers.push({ path: posix.join(mount, layer.path), kustomization, layer, inputs });
      }),
    );
  }

  async function stageLayer(layer: Layer, written: JsonObject, folder: string): Promise<JsonObject> {
    const { remotes: references, charts, encrypted } = layer;
    if (references.length + charts.length + encrypted.length === 0) return written;
    const replaced = new Map(layer.replaced);
    const fetching = references.map(async (reference) => {
      const [role, text] = reference;
      const fetched = fetchReference(reference, layer, folder);
      // Without a patch or a component, even the objects that are here might not be what is deployed.
      const path = role === 'resource' || role === 'generator' ? await orLeftOut(fetched) : await fetched;
      replaced.set(text, path === undefined ? [] : [path]);
    });
    const [built] = await Promise.all([
      Promise.all(charts.map((chart) => orLeftOut(chart.build(context)))),
      ...fetching,
    ]);
    const objects = [
      ...built.flatMap((chunks) => chunks?.flatMap((chunk) => chunk.parse()) ?? []),
      ...encrypted.flatMap(({ resources }) => resources),
    ];
    for (const object of objects) stage.objects.push(object);
    for (const omission of encrypted.flatMap(({ omissions }) => omissions)) context.omit(omission);
    const stream = objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
    return rewritten(written, replaced, {
      resources: objects.length > 0 ? [beside(folder, 'objects', stream)] : [],
      patches: encrypted.flatMap(({ patches }) => patches.map((patch) => ({ patch: JSON.stringify(patch) }))),
    });
  }

  /** Gives the path from the kustomization's folder to the copy. */
  async function fetchReference([role, reference]: Reference, layer: Layer, folder: string): Promise<string> {
    checkCount(++remotes, LIMITS.remotesPerTarget, 'it names', 'remote bases and files');
    const base = role === 'patch' || role === 'data' ? undefined : remoteBaseOf(reference);
    const asFile = async (): Promise<string> => {
      if (!isWebUrl(reference))
        throw unavailable(`${quoted(shownAddress(reference))} was not fetched: it is no repository`);
      const bytes = await context.remotes.file(reference);
      stage.downloads.push(bytes);
      // A generator takes the key for a file from its name.
      return beside(
        folder,
        `${jsonDigest(reference)}/${posix.basename(reference.replace(/\?.*/s, ''))}`,
        bytes,
      );
    };
    if (!base) return asFile();
    const inputs = await attempt(fetchedInputs(base, context));
    if (inputs instanceof ProvisoError) {
      // Nothing in such a URL says whether it is a repository or a file.
      const mayBeFile =
        isWebUrl(reference) && !/\.git\b|\w\/\/|[?&]ref=|^https:\/\/github\.com\//.test(reference);
      return mayBeFile ? asFile().catch(() => Promise.reject(inputs)) : Promise.reject(inputs);
    }
    const mount = `${SCRATCH}/base-${jsonDigest([folder, reference]).slice(0, 16)}`;
    stage.files.set(mount, inputs);
    const root = await inputs.follow(base.path);
    if (root?.type !== 'folder')
      throw new ProvisoError('not-found', `${quoted(shownAddress(reference))} is not a folder`);
    const graph = await walkKustomization(root.path, inputs, { namespace: layer.namespace });
    if (inputs.problem) throw inputs.problem;
    await stageGraph(graph, inputs, mount);
    return posix.relative(`/${folder}`, `/${mount}/${root.path}`);
  }

  /** Kustomize reads a file only below its kustomization, and no repository can hold a folder named `.git`. */
  function beside(folder: string, name: string, content: string | Uint8Array): string {
    stage.files.set(posix.join(folder, '.git', name), content);
    return `.git/${name}`;
  }

  async function orLeftOut<T>(work: Promise<T>): Promise<T | undefined> {
    const result = await attempt(work);
    if (!(result instanceof ProvisoError)) return result;
    if (!isUnavailable(result)) throw result;
    stage.missing.push(result);
    return undefined;
  }

  await stageGraph(rootGraph, rootInputs, '');
  return stage;
}

/** Until version 5, Kustomize read file names under `patches` as `patchesStrategicMerge`, and some controllers still run that. */
function withCurrentPatches(kustomization: JsonObject, path: string, context: BuildContext): JsonObject {
  const files = stringsAt(kustomization, 'patches');
  if (files.length === 0) return kustomization;
  const reason = `${quoted(path)} lists file names under \`patches\`, which Kustomize refuses from version 5 on`;
  // Where the base already does so, the controller evidently accepts it.
  context.omit({ code: 'not-modelled', reason, hidesObjects: false, digest: path });
  return {
    ...kustomization,
    patches: listAt(kustomization, 'patches').filter((entry) => typeof entry !== 'string'),
    patchesStrategicMerge: [...listAt(kustomization, 'patchesStrategicMerge'), ...files],
  };
}

const LISTS_OF_REFERENCES = ['resources', 'bases', 'generators'];

function rewritten(
  written: JsonObject,
  replaced: ReadonlyMap<string, string[]>,
  added: JsonObject,
): JsonObject {
  const result = { ...written };
  for (const key of LISTS_OF_REFERENCES.map((name) => keyFor(written, name)))
    if (written[key])
      result[key] = listAt(written, key).flatMap(
        (one) => (typeof one === 'string' && replaced.get(one)) || [one],
      );
  for (const name of ['helmCharts', 'helmGlobals']) delete result[keyFor(written, name)];
  // The rest are single paths, some of them behind a generator's `key=`.
  const local = (text: string): string => {
    const [, key = '', url = text] = /^([\w.-]+=)(http.*)$/.exec(text) ?? [];
    return key + (replaced.get(url)?.[0] ?? url);
  };
  for (const [key, value] of Object.entries(result))
    if (
      /^(?:patches|components|transformers|validators|crds|configurations|replacements|openapi|\w+generator$)/i.test(
        key,
      )
    )
      result[key] = mapStrings(value ?? null, local);
  for (const name of Object.keys(added)) {
    const key = keyFor(written, name);
    const [own, more] = [listAt(result, key), listAt(added, name)];
    result[key] = name === 'patches' ? [...more, ...own] : [...own, ...more];
  }
  // Kustomize refuses a kustomization that has nothing in it.
  return { ...result, metadata: objectAt(result, 'metadata') ?? { name: 'staged' } };
}
