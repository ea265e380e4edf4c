import { isObject, listAt, valueAt } from '../util/json.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { fieldsOf, mergeDiff } from './patch-merge.ts';
import type { PatchField } from './patch-merge.ts';
import type { PatchSchema } from './patch-schema.ts';
import { inOrderOf, isDeletion, ORDER, sameItemAs, strategicDiff } from './patch-strategic.ts';

export interface ThreeWayInput {
  lastApplied: JsonObject | undefined;
  /** Already carries the new last-applied annotation. */
  desired: JsonObject;
  live: JsonObject;
  schema: PatchSchema | undefined;
}

/**
 * The patch that a client-side `kubectl apply` sends: a strategic merge patch where there is a schema,
 * and a JSON merge patch otherwise. It removes what was applied before and is no longer wanted, sets what
 * differs from the live object, and leaves alone what others added.
 */
export function threeWayPatch({ lastApplied = {}, desired, live, schema }: ThreeWayInput): JsonObject {
  const diff = schema ? strategicDiff : mergeDiff;
  return combine(
    diff(lastApplied, desired, 'removals', schema),
    diff(live, desired, 'changes', schema),
    schema,
  );
}

function combine(removals: JsonObject, changes: JsonObject, schema: PatchSchema | undefined): JsonObject {
  const combined = fieldsOf(changes).map(([key, change]): PatchField => {
    const removal = valueAt(removals, key);
    const field = schema?.field(key);
    if (isObject(removal) && isObject(change)) return [key, combine(removal, change, field)];
    if (!Array.isArray(removal) || !Array.isArray(change) || !field?.mergeKey) return [key, change];
    const order = listAt({ ...removals, ...changes }, ORDER + key);
    return [key, combineLists(removal, change, order, field, field.mergeKey)];
  });
  return { ...removals, ...Object.fromEntries(combined) };
}

function combineLists(
  removals: Json[],
  changes: Json[],
  order: Json[],
  schema: PatchSchema,
  mergeKey: string,
): Json[] {
  // Duplicate keys can break the order. kubectl then gives up; left as it is, the server refuses it too.
  if (!followsOrder(changes, order, mergeKey)) return changes;
  const items = [...removals];
  for (const change of changes) {
    const index = items.findIndex(sameItemAs(change, mergeKey));
    const item = items[index];
    if (isObject(item) && isObject(change)) items[index] = combine(item, change, schema);
    else items.push(change);
  }
  const kept = items.filter((item) => !isDeletion(item));
  return [...inOrderOf(kept, order, mergeKey), ...items.filter(isDeletion)];
}

function followsOrder(items: Json[], order: Json[], mergeKey: string): boolean {
  let next = 0;
  return items.every((item) => {
    const skipped = order.slice(next).findIndex(sameItemAs(item, mergeKey));
    next += skipped + 1;
    return skipped !== -1;
  });
}
