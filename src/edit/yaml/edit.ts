import { isDeepStrictEqual } from 'node:util';
import { isObject, stringAt, valueAt } from '../../util/json.ts';
import type { Json, JsonObject, JsonPath } from '../../util/json.ts';
import type { JsonEdit } from '../../util/json-edit.ts';

/** Small edits that, applied in order, turn one value into another and leave alone what they share. */
export function* editsBetween(from: Json | undefined, to: Json, path: JsonPath = []): Generator<JsonEdit> {
  if (isDeepStrictEqual(from, to)) return;
  if (!isFilled(from) || !isFilled(to)) yield { op: 'set', path, value: to };
  else if (isObject(from) && isObject(to)) yield* mapEdits(from, to, path);
  else if (Array.isArray(from) && Array.isArray(to)) yield* listEdits(from, to, path);
  else yield { op: 'set', path, value: to };
}

/** Whether this is a map or a list with something in it. */
export function isFilled(value: Json | undefined): value is JsonObject | Json[] {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

function* mapEdits(from: JsonObject, to: JsonObject, path: JsonPath): Generator<JsonEdit> {
  for (const [key, value] of Object.entries(to)) {
    yield* editsBetween(valueAt(from, key), value ?? null, [...path, key]);
  }
  for (const key of Object.keys(from)) {
    if (!Object.hasOwn(to, key)) yield { op: 'remove', path: [...path, key] };
  }
}

function* listEdits(from: Json[], to: Json[], path: JsonPath): Generator<JsonEdit> {
  const unmatched = [...from];
  for (const [index, item] of to.entries()) {
    const at = [...path, index];
    const [next] = unmatched;
    const match = unmatched.findIndex((old) => isSameItem(old, item));
    const isNeededLater = (old: Json): boolean => to.slice(index + 1).some((later) => isSameItem(old, later));
    if (next === undefined || (match !== 0 && isNeededLater(next))) {
      yield { op: 'insert', path: at, value: item };
      continue;
    }
    for (let dropped = 0; dropped < match; dropped++) yield { op: 'remove', path: at };
    yield* editsBetween(unmatched.splice(0, Math.max(match, 0) + 1).at(-1), item, at);
  }
  yield* unmatched.map((): JsonEdit => ({ op: 'remove', path: [...path, to.length] }));
}

function isSameItem(a: Json, b: Json): boolean {
  const name = stringAt(a, 'name');
  return name === undefined ? isDeepStrictEqual(a, b) : name === stringAt(b, 'name');
}
