import { isDeepStrictEqual } from 'node:util';
import { isObject, stringAt, valueAt } from '../../model/json.ts';
import type { Json, JsonObject, JsonPath } from '../../model/json.ts';

export type YamlEdit =
  | { op: 'set'; path: JsonPath; value: Json }
  /** The path ends in the index that the new item gets; the list's length appends. */
  | { op: 'insert'; path: JsonPath; value: Json }
  | { op: 'remove'; path: JsonPath };

/** The value after the edit, or undefined where the path does not fit it. */
export function applyEdit(root: Json, edit: YamlEdit): Json | undefined {
  const [step, ...rest] = edit.path;
  if (step === undefined) return edit.op === 'set' ? edit.value : undefined;
  if (edit.op === 'remove' && valueAt(root, ...edit.path) === undefined) return root;
  const parent = root ?? (typeof step === 'number' ? [] : {});
  const op = rest.length === 0 ? edit.op : 'set';
  const editedChild = (): Json | undefined =>
    edit.op !== 'remove' && rest.length === 0
      ? edit.value
      : applyEdit(valueAt(parent, step) ?? null, { ...edit, path: rest });

  if (typeof step === 'number') {
    if (!Array.isArray(parent) || step < 0 || step > parent.length) return undefined;
    if (op === 'remove') return parent.toSpliced(step, 1);
    const child = editedChild();
    return child === undefined ? undefined : parent.toSpliced(step, op === 'insert' ? 0 : 1, child);
  }
  if (!isObject(parent) || op === 'insert') return undefined;
  if (op === 'remove') return Object.fromEntries(Object.entries(parent).filter(([key]) => key !== step));
  const child = editedChild();
  return child === undefined ? undefined : { ...parent, [step]: child };
}

/** Small edits that, applied in order, turn one value into another and leave alone what they share. */
export function* editsBetween(from: Json | undefined, to: Json, path: JsonPath = []): Generator<YamlEdit> {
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

function* mapEdits(from: JsonObject, to: JsonObject, path: JsonPath): Generator<YamlEdit> {
  for (const [key, value] of Object.entries(to)) {
    yield* editsBetween(valueAt(from, key), value ?? null, [...path, key]);
  }
  for (const key of Object.keys(from)) {
    if (!Object.hasOwn(to, key)) yield { op: 'remove', path: [...path, key] };
  }
}

function* listEdits(from: Json[], to: Json[], path: JsonPath): Generator<YamlEdit> {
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
  yield* unmatched.map((): YamlEdit => ({ op: 'remove', path: [...path, to.length] }));
}

function isSameItem(a: Json, b: Json): boolean {
  const name = stringAt(a, 'name');
  return name === undefined ? isDeepStrictEqual(a, b) : name === stringAt(b, 'name');
}
