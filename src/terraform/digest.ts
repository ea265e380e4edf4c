import { createHash, createHmac } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { type Json, listAt, objectAt, valueAt } from '../util/json.ts';

/**
 * Names a plan's changes, with their values before and after. It is keyed, since anyone could otherwise try guesses
 * at a secret against it. Terraform writes keys and resources in a fixed order.
 */
export function digestOfChanges(plan: Json, key: string): string {
  const isChange = (change: Json | undefined): boolean =>
    valueAt(change, 'actions', 0) !== 'no-op' || valueAt(change, 'importing') !== undefined;
  const changes = [
    listAt(plan, 'resource_changes').filter(
      (one) => isChange(valueAt(one, 'change')) || valueAt(one, 'previous_address') !== undefined,
    ),
    Object.entries(objectAt(plan, 'output_changes') ?? {}).filter(([, change]) => isChange(change)),
    listAt(plan, 'action_invocations'),
  ];
  return createHmac('sha256', key).update(JSON.stringify(changes)).digest('hex');
}

export async function hashOfFile(path: string): Promise<string> {
  return createHash('sha256')
    .update(await readFile(path))
    .digest('hex');
}
