import { withValue } from '../util/json-edit.ts';
import type { Json, JsonPath } from '../util/json.ts';
import type { KubeObject } from '../kube/object.ts';
import { count, listed, quoted } from '../util/words.ts';

/** Sets each key of a map in the object, where `null` removes it. */
export function withKeys(object: KubeObject, path: JsonPath, keys: Record<string, Json> = {}): KubeObject {
  return Object.entries(keys).reduce(
    (result, [key, value]) => withValue(result, [...path, key], value ?? undefined),
    object,
  );
}

/** For a summary: a few plain keys by name, and any others by their number. */
export function describeKeys(keys: string[], noun: string): string {
  return keys.length <= 3 && keys.every((key) => /^[\w./-]{1,63}$/.test(key))
    ? listed(keys.map(quoted))
    : count(keys.length, noun);
}
