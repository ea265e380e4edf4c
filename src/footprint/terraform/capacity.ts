import type { CapacityFact } from '../../model/terraform.ts';
import { type GroupRow, GROUPS, MACHINES } from './capacity-table.ts';
import { type Change, withoutKeys } from './document.ts';
import type { Consequences } from './updates.ts';
import { allAt, globPattern, isMarked, memoized, textsAt, wordsOf } from './values.ts';

const MACHINE = globPattern(wordsOf(MACHINES));
const ROWS = Object.entries(GROUPS).map(([types, row]) => ({ pattern: globPattern(wordsOf(types)), row }));
const rowFor = memoized((type) => ROWS.find(({ pattern }) => pattern.test(type))?.row);
/** An Application Auto Scaling target may also scale these, which are not machines or tasks. */
const NOT_MEMBERS = /Units|Concurrency|VolumeSize/;

interface Size {
  desired: number | undefined;
  min: number | undefined;
  max: number | undefined;
}

/**
 * What one change does to the members of a group, such as an Auto Scaling group. It is `hidden` where the number
 * is sensitive or known only after apply.
 */
export function groupCapacityOf(
  change: Change,
  address: string,
  consequences: Consequences,
): CapacityFact | 'hidden' | undefined {
  const { action, creates, before, after } = change;
  const row = rowFor(change.type);
  const moves = action === 'update' || creates || (action === 'delete' && !row?.isAutoscaler);
  if (!row || !moves || NOT_MEMBERS.test(textsAt(after ?? before, 'scalable_dimension').join()))
    return undefined;
  const paths = wordsOf([row.desired, row.min, row.max].join(' ')).map((path) => path.split('.'));
  const marks = (mask: Change['unknown']): boolean => paths.some((path) => isMarked(mask, ...path));
  const [old, next] = [sizeOf(row, change, 'before'), sizeOf(row, change, 'after')];
  // A provider computes the size of a new group that gives only its bounds.
  const isUnknown =
    marks(change.unknown) && (action === 'update' || (next.desired ?? next.min) === undefined);
  const isSame = action === 'update' && !isUnknown && JSON.stringify(old) === JSON.stringify(next);
  const replaces = action === 'replace' || consequences.has('rolls') || consequences.has('interrupts');
  if (isSame && !replaces) return undefined;
  if (isUnknown || marks(change.beforeSensitive) || marks(change.afterSensitive)) return 'hidden';

  // Where only the bounds are in the plan, the group may be at whichever of them moves it most.
  const shrinks =
    !row.isOnDemand && (next.max ?? Infinity) < (old.max ?? 0) && (next.min ?? 0) <= (old.min ?? 0);
  const isNew = action === 'create' || action === 'forget';
  const present = isNew ? undefined : (old.desired ?? (shrinks ? old.max : old.min));
  const wanted = next.desired ?? present ?? next.min ?? (next.max === 0 ? 0 : undefined);
  if (wanted === undefined) return undefined;
  const to = action === 'delete' ? 0 : Math.min(next.max ?? Infinity, Math.max(next.min ?? 0, wanted));
  const from = present ?? 0;
  const isUnsized = isNew ? row.isAutoscaler : row.isOnDemand && present === undefined && old.max !== 0;
  const stopsAll = isUnsized && (next.desired ?? next.max) === 0;
  const raisesMax = next.max !== undefined && next.max > Math.max(to, old.max ?? 0);
  if (from === to && !(replaces && to > 0) && !raisesMax && !stopsAll) return undefined;
  return {
    address,
    unit: row.unit,
    from: stopsAll ? null : from,
    to,
    added: Math.max(0, to - from),
    removed: Math.max(0, from - to),
    replaced: replaces && !row.isAutoscaler ? Math.min(from, to) : 0,
    scalable: action !== 'delete',
    ...(!isNew && old.desired === undefined && { isEstimate: true }),
    ...(raisesMax && { newMax: next.max }),
  };
}

function sizeOf(row: GroupRow, change: Change, side: 'before' | 'after'): Size {
  const zones = row.perZone ? allAt(change[side], row.perZone).length || 1 : 1;
  const read = (paths = ''): number | undefined => {
    // Providers write -1 for "leave it as it is".
    const values = wordsOf(paths).flatMap((path) =>
      textsAt(change[side], ...path.split('.'))
        .filter((text) => /^\d{1,9}$/.test(text))
        .slice(0, 1)
        .map((text) => Number(text) * (path.includes('total_') ? 1 : zones)),
    );
    // The first path of a desired size is the present one. Among bounds, the one that is not in use is 0.
    return paths === row.desired || values.length === 0 ? values[0] : Math.max(...values);
  };
  const [desired, min, max] = [read(row.desired), read(row.min), read(row.max)];
  // Azure and Google write bounds of 0 for a pool that has no autoscaler.
  const hasNoBounds = max === 0 && !change.type.startsWith('aws_');
  if (hasNoBounds && row.isOnDemand) return { desired, min, max: undefined };
  return hasNoBounds && desired ? { desired, min: undefined, max: undefined } : { desired, min, max };
}

/** Counts single machines, taking the instances of one resource together. `changes` includes those that stay as they are. */
export function machineCapacityOf(
  changes: readonly Change[],
  interrupted: ReadonlySet<Change>,
): CapacityFact[] {
  const machines = changes.filter(({ type, isData }) => !isData && MACHINE.test(type));
  return [...Map.groupBy(machines, ({ address }) => withoutKeys(address))].flatMap(([address, instances]) => {
    const amount = (holds: (change: Change) => boolean): number => instances.filter(holds).length;
    const added = amount(({ action, creates }) => creates && action !== 'replace');
    const removed = amount(({ action }) => action === 'delete');
    const replaced = amount((change) => change.action === 'replace' || interrupted.has(change));
    const from = instances.length - amount(({ action }) => action === 'create');
    return added + removed + replaced === 0
      ? []
      : {
          address,
          unit: 'instance',
          from,
          to: from + added - removed,
          added,
          removed,
          replaced,
          scalable: false,
        };
  });
}
