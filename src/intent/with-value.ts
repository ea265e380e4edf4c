import { isObject, type Json, type JsonPath } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';

/** A copy of the object with one value set, or removed if it is undefined. */
export function withValue(object: KubeObject, path: JsonPath, value: Json | undefined): KubeObject {
  const changed = replaced(object, path, value);
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: object.metadata,
    ...(isObject(changed) && changed),
  };
}

function replaced(
  node: Json | undefined,
  [step, ...rest]: JsonPath,
  value: Json | undefined,
): Json | undefined {
  if (step === undefined) return value;
  if (typeof step === 'number') {
    const items = Array.isArray(node) ? node : [];
    const item = replaced(items[step], rest, value);
    return items.toSpliced(step, 1, ...(item === undefined ? [] : [item]));
  }
  const { [step]: old, ...others } = isObject(node) ? node : {};
  const child = replaced(old, rest, value);
  return child === undefined ? others : { ...(isObject(node) && node), [step]: child };
}
