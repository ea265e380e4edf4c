import { isObject, type Json, type JsonObject, type JsonPath, valueAt } from './json.ts';

export type JsonEdit =
  | { op: 'set'; path: JsonPath; value: Json }
  /** The path ends in the index that the new item gets; the list's length appends. */
  | { op: 'insert'; path: JsonPath; value: Json }
  | { op: 'remove'; path: JsonPath };

/** The value after the edit, or undefined where the path does not fit it. */
export function applyEdit(root: Json, edit: JsonEdit): Json | undefined {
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

/** A copy with one value set, or removed if it is undefined. */
export function withValue<T extends JsonObject>(object: T, path: JsonPath, value: Json | undefined): T {
  return withEdits(object, [value === undefined ? { op: 'remove', path } : { op: 'set', path, value }]);
}

/** For edits below the top level, or to keys that `T` does not require. */
export function withEdits<T extends JsonObject>(object: T, edits: readonly JsonEdit[]): T {
  const edited = edits.reduce<Json>((value, edit) => applyEdit(value, edit) ?? value, object);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- see above
  return edited as T;
}

/** Maps merge, and anything else in `top` replaces what is below. This is how Helm layers values. */
export function merged(below: JsonObject, top: JsonObject): JsonObject {
  const layered = Object.entries(top).map(([key, value]) => {
    const old = valueAt(below, key);
    return [key, isObject(old) && isObject(value) ? merged(old, value) : value] as const;
  });
  return { ...below, ...Object.fromEntries(layered) };
}

/** Every value at any depth with its path, each parent before its children. */
export function* nodesOf(value: Json | undefined, path: JsonPath = []): Generator<[JsonPath, Json]> {
  if (value === undefined) return;
  yield [path, value];
  if (Array.isArray(value))
    for (const [index, item] of value.entries()) yield* nodesOf(item, [...path, index]);
  else if (isObject(value))
    for (const [key, child] of Object.entries(value)) yield* nodesOf(child, [...path, key]);
}

export function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mapStrings(child ?? null, change)]),
  );
}
