import { type JsonObject, valueAt } from '../../../util/json.ts';
import { clipped, quoted } from '../../../util/words.ts';
import { cannotFollow, overlaid, type ParameterSet } from './parameters.ts';

/**
 * A `merge` generator keeps the first generator's parameter sets, and lays over each the sets of the others that
 * agree with it on every merge key. A key is looked up as it is written, so a dot in it is no path.
 */
export function mergedParameters(generated: ParameterSet[][], mergeKeys: string[]): ParameterSet[] {
  if (generated.length < 2) throw cannotFollow('a merge needs at least two generators');
  if (mergeKeys.length === 0) throw cannotFollow('a merge needs `mergeKeys`');
  const keyOf = (parameters: JsonObject): string =>
    JSON.stringify(Object.fromEntries(mergeKeys.map((key) => [key, valueAt(parameters, key) ?? null])));
  const [first = [], ...others] = generated.map((sets) => {
    const byKey = new Map<string, ParameterSet>();
    for (const set of sets) {
      const key = keyOf(set.parameters);
      if (byKey.has(key))
        throw cannotFollow(`a generator of a merge gives ${quoted(clipped(key, 100))} more than once`);
      byKey.set(key, set);
    }
    return byKey;
  });
  return [...first].map(([key, base]) =>
    others
      .flatMap((byKey) => byKey.get(key) ?? [])
      .reduce(
        (under, top) => ({
          parameters: overlaid(top.parameters, under.parameters),
          files: [...under.files, ...top.files],
        }),
        base,
      ),
  );
}
