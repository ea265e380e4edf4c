import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt } from '../util/json.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** A three-way patch has two halves, each taken against a different object. */
export type Half = 'removals' | 'changes';
export type PatchField = [key: string, value: Json];

/** One half of the JSON merge patch between two objects. An explicit null counts as a removal. */
export function mergeDiff(from: JsonObject, to: JsonObject, half: Half): JsonObject {
  const fields = fieldsOf(to).flatMap(([key, value]): PatchField[] => {
    const old = valueAt(from, key);
    if (isDeepStrictEqual(old, value)) return [];
    if (!isObject(value)) return (value === null) === (half === 'removals') ? [[key, value]] : [];
    if (!isObject(old) && fieldsOf(value).length === 0) return half === 'changes' ? [[key, value]] : [];
    return unlessEmpty(key, mergeDiff(isObject(old) ? old : {}, value, half));
  });
  return Object.fromEntries(half === 'removals' ? [...fields, ...droppedFields(from, to)] : fields);
}

export function fieldsOf(object: JsonObject): PatchField[] {
  return Object.entries(object).filter((field): field is PatchField => field[1] !== undefined);
}

export function droppedFields(from: JsonObject, to: JsonObject): PatchField[] {
  return fieldsOf(from)
    .filter(([key]) => valueAt(to, key) === undefined)
    .map(([key]) => [key, null]);
}

export function unlessEmpty(key: string, value: JsonObject | Json[]): PatchField[] {
  return Object.keys(value).length > 0 ? [[key, value]] : [];
}
