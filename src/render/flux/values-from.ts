import type { KubeObject } from '../../kube/object.ts';
import { parameterPath, PLACEHOLDER } from '../../kube/release.ts';
import { type ValueLayer, type ValueSource, within } from '../../model/source.ts';
import type { Target } from '../../model/target.ts';
import type { Doubt } from '../../model/unknown.ts';
import { isEncrypted } from '../../redact/redact.ts';
import { jsonDigest } from '../../util/digest.ts';
import { type Json, objectAt, stringAt, valueAt } from '../../util/json.ts';
import { quoted } from '../../util/words.ts';
import { theOneMeant } from '../catalog.ts';
import { valuesIn } from '../helm/chart-content.ts';
import { generatedMaps } from '../kustomize/generated-maps.ts';
import type { SourceContext } from '../source.ts';
import type { Finder } from './release-chart.ts';

export type ValuesHolder = { object: KubeObject; valueSource?: ValueSource };

/** The ConfigMap or Secret that an entry of `valuesFrom` names. Another target may hold it, or generate it. */
export async function holderOf(
  reference: Json,
  namespace: string,
  { destination }: Target,
  find: Finder,
  { catalog }: SourceContext,
): Promise<ValuesHolder | undefined> {
  const [kind = '', name = ''] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
  return (
    (await find(kind, name, namespace)) ??
    (kind === 'ConfigMap'
      ? theOneMeant(await generatedMaps(name, catalog.snapshot), namespace, destination)
      : undefined)
  );
}

/** A digest of what these hold and Proviso does not read, so that a change to it still shows. */
export function digestOfUnread(holders: readonly (ValuesHolder | undefined)[]): string {
  const unread = holders.flatMap((holder) => (holder && !isReadable(holder) ? holder.object : []));
  return jsonDigest(unread.map(({ data = null, stringData = null }) => [data, stringData]));
}

function isReadable({ object }: ValuesHolder): boolean {
  return object.kind === 'ConfigMap' && !isEncrypted(object);
}

/** A layer, or why its values cannot be known. */
export function layerFrom(reference: Json, found: ValuesHolder | undefined): ValueLayer | Doubt {
  const [kind = '', name = '', key = 'values.yaml', targetPath] = [
    'kind',
    'name',
    'valuesKey',
    'targetPath',
  ].map((field) => stringAt(reference, field));
  const text = found && isReadable(found) ? stringAt(found.object, 'data', key) : undefined;
  const place = found?.valueSource && text !== undefined ? within(found.valueSource, 'data', key) : null;
  if (targetPath !== undefined) {
    const isLiteral = valueAt(reference, 'literal') === true;
    // Quotes around the value keep it a string.
    const unquoted = isLiteral ? undefined : /^(["'])([^]*)\1$/.exec(text ?? '')?.[2];
    const value = unquoted ?? text ?? PLACEHOLDER;
    return {
      kind: 'parameters',
      parameters: [{ name: targetPath, value, isLiteral, forceString: unquoted !== undefined }],
      valueSource: place,
    };
  }
  if (!found || text === undefined)
    return {
      code: kind === 'Secret' || (found && isEncrypted(found.object)) ? 'encrypted' : 'not-readable',
      reason: `it takes values from ${kind} ${quoted(name)}, which Proviso cannot read`,
    };
  return {
    kind: 'values',
    values: valuesIn(text, `${name}/${key}`),
    valueSource: place && { ...place, isText: true },
  };
}

/**
 * The layers with a `targetPath` that the inline values do not override. Flux merges the inline values in last, so
 * such a layer wins only where it has written into one of their maps, which happens if no earlier layer had that map.
 */
export function winningTargetPaths(layers: readonly ValueLayer[], inline: Json | undefined): ValueLayer[] {
  return layers.filter((layer, index) => {
    if (layer.kind !== 'parameters') return false;
    const [path = []] = layer.parameters.map(parameterPath);
    const parent = path.slice(0, -1);
    const hasParent = (earlier: ValueLayer): boolean =>
      objectAt(earlier.kind === 'values' ? earlier.values : inline, ...parent) !== undefined;
    return (
      valueAt(inline, ...path) === undefined || (parent.length > 0 && !layers.slice(0, index).some(hasParent))
    );
  });
}
