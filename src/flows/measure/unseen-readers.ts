import { isDeepStrictEqual } from 'node:util';
import { rewrittenSecret } from '../../footprint/readers.ts';
import { describeObject, type KubeObject, refOf } from '../../kube/object.ts';
import type { Gap } from '../../model/facts.ts';
import type { Operation } from '../../model/observation.ts';
import { generatedMaps } from '../../render/kustomize/generated-maps.ts';
import type { Layout } from '../../render/layout.ts';
import type { UnitChange } from '../../render/reach.ts';
import { listAt, stringAt } from '../../util/json.ts';
import { listed } from '../../util/words.ts';
import { declarationOf, isSameDeclaration } from './sync-input.ts';

/**
 * Flux reads values and variables from the cluster's ConfigMaps and Secrets. Where one changes in a way that no rendering
 * follows, because it is secret or is patched on its way, what its readers will deploy is not known.
 */
export async function unseenReaders(
  operations: readonly Operation[],
  changes: readonly UnitChange[],
  head: Layout,
): Promise<Gap[]> {
  const holders = operations.flatMap((operation) => changedHolder(operation) ?? []);
  if (holders.length === 0) return [];
  const declarations = [
    ...(await head.targets()).flatMap(({ declaration }) => declaration?.object ?? []),
    ...(await head.catalog.controllers()).objects
      .map(({ object }) => object)
      .filter(({ kind }) => kind === 'HelmRelease'),
  ];
  const gaps = holders.map(async (holder): Promise<Gap[]> => {
    const isSecret = holder.kind === 'Secret';
    // A reader that is rendered again shows a new ConfigMap, and a release says itself that it has unread values.
    const isShown = (reader: KubeObject): boolean =>
      changes.some(({ either }) => {
        const declaration = declarationOf(either);
        return (
          declaration &&
          isSameDeclaration(reader, declaration) &&
          (!isSecret || either.source.doubts.length > 0)
        );
      });
    const readers = declarations.filter((reader) => readsFrom(reader, holder) && !isShown(reader));
    if (readers.length === 0 || (!isSecret && (await isAsWritten(holder, head)))) return [];
    const names = [...new Set(readers.map((reader) => describeObject(refOf(reader))))];
    return [
      {
        subject: describeObject(refOf(holder)),
        code: isSecret ? 'encrypted' : 'not-rendered',
        reason: `it gives values to ${listed(names, 3)}, and what the new ones deploy is not known`,
      },
    ];
  });
  return (await Promise.all(gaps)).flat();
}

function changedHolder(operation: Operation): KubeObject | undefined {
  const { object, before, after, stays } = operation;
  if (object.kind !== 'Secret' && object.kind !== 'ConfigMap') return rewrittenSecret(operation);
  const isSame = isDeepStrictEqual([before?.data, before?.stringData], [after?.data, after?.stringData]);
  return before && !stays && !isSame ? object : undefined;
}

function readsFrom(reader: KubeObject, holder: KubeObject): boolean {
  const { kind, namespace, name } = refOf(holder);
  return (
    (refOf(reader).namespace ?? namespace) === namespace &&
    [...listAt(reader, 'spec', 'valuesFrom'), ...listAt(reader, 'spec', 'postBuild', 'substituteFrom')].some(
      (reference) => stringAt(reference, 'kind') === kind && stringAt(reference, 'name') === name,
    )
  );
}

/** Its readers are rendered with what its manifest, or its generator, says. */
async function isAsWritten(configMap: KubeObject, { catalog, snapshot }: Layout): Promise<boolean> {
  const { kind, name } = refOf(configMap);
  const written = [...(await catalog.named(kind, name)), ...(await generatedMaps(name, snapshot))];
  return written.some(({ object }) => isDeepStrictEqual(object.data, configMap.data));
}
