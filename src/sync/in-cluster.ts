import { diffFields, type FieldChange } from '../kube/field-diff.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { LAST_APPLIED } from '../redact/redact.ts';
import { changesWhatItDoes } from './hooks.ts';
import type { Sync } from './model.ts';

const BOOKKEEPING = new Set<unknown>(['managedFields', 'generation', 'resourceVersion', LAST_APPLIED]);

/** Whether the application differs from Git apart from the change. Undefined where not all of it was compared. */
type HasDrift = boolean | undefined;

/** A sync's operations, corrected by what the cluster tells: which it skips, and whether it starts at all. */
export function asClusterHasIt(
  sync: Sync,
  observations: ObjectEvidence[],
  hasDrift: HasDrift,
): ObjectEvidence[] {
  const { trigger } = sync;
  const startsBy = (fieldsOf: (seen: ObjectEvidence) => FieldChange[]): boolean =>
    !trigger || hasDrift === true || observations.some((seen) => trigger.isStartedBy(seen, fieldsOf(seen)));
  const isIgnored = !trigger?.isOutOfSync && !startsBy(inGit);
  // The status may be out of sync by the very fix that this change writes down.
  const isIdle = isIgnored || (hasDrift === false && !startsBy(inCluster));
  return observations.flatMap((seen): ObjectEvidence[] => {
    const { before, after, live, cause, hook } = seen;
    if (after && sync.skips(after, live === undefined ? before : (live ?? undefined)))
      return cause ? [] : [{ ...seen, isSkipped: true }];
    if (!isIdle || !after) return [seen];
    if (cause || (hook && !changesWhatItDoes(seen))) return [];
    return [
      {
        ...seen,
        isReplaced: false,
        ...(hook ? { hook: { ...hook, state: 'waits' } } : { isSkipped: isIgnored }),
      },
    ];
  });
}

function inGit({ before, after }: ObjectEvidence): FieldChange[] {
  return diffFields(before, after);
}

function inCluster(seen: ObjectEvidence): FieldChange[] {
  const { before, live, applied, cause, isReplaced } = seen;
  // An object that is new to Git gets the tracking mark of its application, whatever else it has.
  if (!before || !live || !applied || cause || isReplaced) return inGit(seen);
  return diffFields(live, applied).filter(
    ({ path }) =>
      path[0] !== 'status' && !(path[0] === 'metadata' && path.some((step) => BOOKKEEPING.has(step))),
  );
}
