import { identityOf, type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import { isPruned } from '../kube/sync-options.ts';
import { AUTOSCALER_KIND_NAMES } from '../kube/related-objects.ts';
import { changesContent, workloadsReloadedBy } from './readers.ts';
import { autoscalerOf, rangeOf, scaleTargetOf, type Size } from './workload-size.ts';
import { type Movement, movementOf } from './workload.ts';

export interface Moved extends Movement {
  part: TargetChanges;
}

/** Every workload whose pods the change moves: by its own manifest, or through something else that changes. */
export function movementsIn(parts: readonly TargetChanges[]): Moved[] {
  return [...Map.groupBy(parts, ({ related }) => related).values()].flatMap(inOneCluster);
}

interface Pull {
  part: TargetChanges;
  seen: ObjectEvidence;
  cause: Movement['cause'];
  restarts?: boolean;
  resize?: (size: Size) => Size;
}

function inOneCluster(parts: readonly TargetChanges[]): Moved[] {
  const all = (pick: (part: TargetChanges, seen: ObjectEvidence) => Pull[]): Pull[] =>
    parts.flatMap((part) => part.observations.flatMap((seen) => pick(part, seen)));
  const pulls = [
    ...all((part, seen) =>
      seen.after || isPruned(part.target.controller, seen.object) ? [{ part, seen, cause: 'change' }] : [],
    ),
    ...all(takenAlong),
    ...parts.flatMap((part) => part.drifted.map((seen): Pull => ({ part, seen, cause: 'drift' }))),
    ...all(reloaded),
    ...all(rescaled),
  ];
  // The first cause names it, and the others add their force.
  return [...Map.groupBy(pulls, ({ seen }) => identityOf(seen.object)).values()].flatMap((same) => {
    const [first] =
      same.some(({ cause }) => cause === 'cascade') && same[0]?.seen.after
        ? same.filter(({ cause }) => cause === 'cascade')
        : same;
    if (!first) return [];
    const { part, seen, cause } = first;
    const isAutoscaled = autoscalerOf(seen.object, part.related.after) !== undefined;
    const forces = {
      cause,
      isAutoscaled,
      restarts: same.some(({ restarts }) => restarts),
      resize: same.find(({ resize }) => resize)?.resize,
    };
    const movement = movementOf(seen, part.target, forces);
    const isIdle =
      movement && cause !== 'change' && movement.from === movement.to && !movement.templateChanges;
    return movement && !isIdle ? [{ ...movement, part }] : [];
  });
}

/** A workload as it stands, whether the cluster or Git showed it. */
function standing(object: KubeObject): ObjectEvidence {
  const live = object.metadata.uid === undefined ? undefined : object;
  return { object, before: object, after: object, live, revisions: [], dryRun: 'not-run', note: null };
}

function takenAlong(part: TargetChanges, seen: ObjectEvidence): Pull[] {
  const contents = isPruned(part.target.controller, seen.object) ? (seen.contents ?? []) : [];
  return contents.map((object) => ({
    part,
    seen: { ...standing(object), after: undefined },
    cause: 'cascade',
  }));
}

function reloaded(part: TargetChanges, seen: ObjectEvidence): Pull[] {
  if (!changesContent(seen)) return [];
  return workloadsReloadedBy(seen.object, part.related.after).map((workload) => ({
    part,
    seen: standing(workload),
    cause: 'reloader',
    restarts: true,
  }));
}

/** New bounds move a workload at once if it is outside them. */
function rescaled(part: TargetChanges, { object, before, after }: ObjectEvidence): Pull[] {
  if (!after || !AUTOSCALER_KIND_NAMES.includes(object.kind)) return [];
  const { kind, name } = scaleTargetOf(after);
  const workload = part.related.after.get(kind, refOf(object).namespace, name);
  const { min, max } = rangeOf(after);
  const resize = ({ from, to, available }: Size): Size => {
    // With no cluster to ask, it is taken to be at its old minimum.
    const present = from ?? (before ? rangeOf(before).min : 1);
    const unbounded = to ?? present;
    return {
      from: present,
      to: unbounded === 0 ? 0 : Math.min(max, Math.max(min, unbounded)),
      // The merge sets its own count first, and only then does the autoscaler correct it.
      available: available === null ? null : Math.min(available, unbounded),
    };
  };
  return workload ? [{ part, seen: standing(workload), cause: 'autoscaler', resize }] : [];
}
