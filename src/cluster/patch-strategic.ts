import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt } from '../util/json.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { droppedFields, fieldsOf, unlessEmpty } from './patch-merge.ts';
import type { Half, PatchField } from './patch-merge.ts';
import type { PatchSchema } from './patch-schema.ts';

export const ORDER = '$setElementOrder/';

/** One half of the strategic merge patch between two objects. */
export function strategicDiff(
  from: JsonObject,
  to: JsonObject,
  half: Half,
  schema: PatchSchema | undefined,
): JsonObject {
  const fields = fieldsOf(to).flatMap(([key, value]) =>
    fieldDiff(key, valueAt(from, key), value, half, schema?.field(key)),
  );
  if (half === 'removals') fields.push(...droppedFields(from, to));
  if (schema?.strategies.includes('retainKeys')) {
    const retained = keysWithValues(to);
    const hasOthers = keysWithValues(from).some((key) => valueAt(to, key) === undefined);
    if (fields.length > 0 || hasOthers) fields.push(...unlessEmpty('$retainKeys', retained.toSorted()));
  }
  return Object.fromEntries(fields);
}

function keysWithValues(object: JsonObject): string[] {
  return fieldsOf(object).flatMap(([key, value]) => (value === null ? [] : [key]));
}

function fieldDiff(
  key: string,
  from: Json | undefined,
  to: Json,
  half: Half,
  schema: PatchSchema | undefined,
): PatchField[] {
  if (isDeepStrictEqual(from, to)) return [];
  if (isObject(from) && isObject(to) && !schema?.strategies.includes('replace')) {
    return unlessEmpty(key, strategicDiff(from, to, half, schema));
  }
  if (Array.isArray(from) && from.length > 0 && Array.isArray(to) && schema?.strategies.includes('merge')) {
    if (schema.mergeKey === undefined) return scalarListDiff(key, from, to, half);
    return keyedListDiff(key, from, to, half, schema, schema.mergeKey);
  }
  return half === 'changes' ? [[key, to]] : [];
}

function scalarListDiff(key: string, from: Json[], to: Json[], half: Half): PatchField[] {
  const order = unlessEmpty(ORDER + key, to);
  if (half === 'changes') {
    const added = to.filter((item) => !from.includes(item));
    // kubectl sorts the live list before it compares, and so never asks for sorted order.
    return isDeepStrictEqual(
      sortedBy(from, (item) => item),
      to,
    )
      ? []
      : [...unlessEmpty(key, added), ...order];
  }
  const removed = from.filter((item) => !to.includes(item));
  return removed.length > 0 ? [[`$deleteFromPrimitiveList/${key}`, removed], ...order] : [];
}

function keyedListDiff(
  key: string,
  from: Json[],
  to: Json[],
  half: Half,
  schema: PatchSchema,
  mergeKey: string,
): PatchField[] {
  const reference = (item: Json): JsonObject => ({ [mergeKey]: valueAt(item, mergeKey) });
  // Items may share a key, as a port over TCP and UDP does. kubectl pairs those from the end, and sends
  // them last first. What the server makes of that is often not what was meant, but it is what will happen.
  const unpaired = from.toReversed();
  const patches = to.toReversed().flatMap((item): Json[] => {
    const index = unpaired.findIndex(sameItemAs(item, mergeKey));
    const [old] = index === -1 ? [] : unpaired.splice(index, 1);
    if (!isObject(old) || !isObject(item)) return half === 'changes' ? [item] : [];
    const patch = strategicDiff(old, item, half, schema);
    return Object.keys(patch).length > 0 ? [{ ...patch, ...reference(item) }] : [];
  });
  // Even the order of deletions matters: it decides where the server puts the items that others added.
  const removed = half === 'removals' ? sortedBy(unpaired, (item) => valueAt(item, mergeKey)) : [];
  const deletions = removed.map((item) => ({ ...reference(item), $patch: 'delete' }));
  const items = [...inOrderOf(patches, to, mergeKey), ...deletions];
  const order = to.map(reference);
  const isReordered = half === 'changes' && !isDeepStrictEqual(from.map(reference), order);
  return items.length > 0 || isReordered
    ? [...unlessEmpty(key, items), ...unlessEmpty(ORDER + key, order)]
    : [];
}

/** In the order of the keys as text, also where they are numbers. */
function sortedBy(items: Json[], keyOf: (item: Json) => Json | undefined): Json[] {
  const textOf = (item: Json): string => {
    const key = keyOf(item);
    return typeof key === 'object' ? '' : String(key);
  };
  return items.toSorted((a, b) => Number(textOf(a) > textOf(b)) - Number(textOf(a) < textOf(b)));
}

export function isDeletion(item: Json): boolean {
  return valueAt(item, '$patch') === 'delete';
}

export function sameItemAs(item: Json, mergeKey: string): (other: Json) => boolean {
  return (other) => valueAt(other, mergeKey) === valueAt(item, mergeKey);
}

/** The server refuses a patch whose items are not in the order that it announces. */
export function inOrderOf(items: Json[], order: Json[], mergeKey: string): Json[] {
  const position = (item: Json): number => order.findIndex(sameItemAs(item, mergeKey));
  return items.toSorted((a, b) => position(a) - position(b));
}
