import { diffFields } from '../kube/field-diff.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { LAST_APPLIED } from '../redact/redact.ts';
import type { Sync } from './model.ts';

const BOOKKEEPING = new Set<unknown>(['managedFields', 'generation', 'resourceVersion', LAST_APPLIED]);

/** A sync's operations, corrected by what only the cluster can tell: which it skips, and whether it starts at all. */
export function asClusterHasIt(
  sync: Sync,
  observations: ObjectEvidence[],
  mayDifferElsewhere: boolean,
): ObjectEvidence[] {
  const isIdle =
    sync.needsDifference &&
    !mayDifferElsewhere &&
    observations.every((seen) => seen.hook !== undefined || seen.cause === 'forced' || changesNothing(seen));
  return observations.flatMap((seen): ObjectEvidence[] => {
    const { before, after, live, cause, hook } = seen;
    if (after && sync.skips(after, live === undefined ? before : (live ?? undefined)))
      return cause ? [] : [{ ...seen, isSkipped: true }];
    if (isIdle && cause) return [];
    return isIdle && hook ? [{ ...seen, isReplaced: false, hook: { ...hook, state: 'waits' } }] : [seen];
  });
}

function changesNothing({ before, live, applied, cause }: ObjectEvidence): boolean {
  // An object that is new to Git gets the tracking mark of its application.
  if (!before || !live || !applied || cause) return false;
  return diffFields(live, applied).every(
    ({ path }) =>
      path[0] === 'status' || (path[0] === 'metadata' && path.some((step) => BOOKKEEPING.has(step))),
  );
}
