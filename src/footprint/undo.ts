import { type Facts, totalPods, type WorkloadFact } from '../model/facts.ts';
import { type Json, listAt, numberAt, stringAt } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';
import type { Observation } from '../model/observation.ts';
import { distinct } from '../model/words.ts';
import type { Loss } from './losses.ts';
import type { Moved } from './movements.ts';

const LONGEST_ROLLOUT_SECONDS = 6 * 3600;

export function undoOf(
  losses: readonly Loss[],
  workloads: readonly WorkloadFact[],
  movements: readonly Moved[],
  isWhole: boolean,
): Facts['undo'] {
  const has = (...weights: Loss['weight'][]): boolean =>
    losses.some(({ weight }) => weights.includes(weight));
  // Undoing an outage does not give back the time that it lasted.
  const goesDark = movements.some(
    ({ from, to, rollout, kind }) =>
      kind.history && from !== 0 && (to === 0 || (rollout?.floor === 0 && rollout.replaced > 0)),
  );
  const isKnown = isWhole && !has('unknown');
  const mildest = has('disruptive') || goesDark ? 'disruptive' : 'reversible';
  const durations = movements.flatMap(({ seen, rollout }) =>
    rollout?.replaced ? (lastRolloutOf(seen) ?? []) : [],
  );
  const heaviestFirst = ['data', 'permanent', 'disruptive'].flatMap((weight) =>
    distinct(losses.filter((loss) => loss.weight === weight).map(({ text }) => text)),
  );
  return {
    kind: has('data', 'permanent') ? 'irreversible' : isKnown ? mildest : null,
    losses: heaviestFirst,
    pods:
      isWhole && workloads.every(({ pods }) => pods.replaced !== null)
        ? totalPods(workloads.map(reverted))
        : null,
    lastRolloutSeconds: durations.length > 0 ? durations.reduce((a, b) => Math.max(a, b)) : null,
  };
}

/** A revert goes back to what Git had, so it does not restore a count that was set by hand. */
function reverted(workload: WorkloadFact): WorkloadFact {
  const isHandSet =
    workload.cause === 'drift' ||
    (workload.cause === 'change' &&
      !workload.setsReplicas &&
      workload.replicas.from !== 0 &&
      workload.replicas.to !== 0);
  if (!isHandSet) return workload;
  return {
    ...workload,
    pods: {
      replaced: workload.cause === 'change' && workload.pods.replaced ? workload.replicas.to : 0,
      added: 0,
      removed: 0,
    },
  };
}

/** From the making of the newest revision until its Deployment reported it available. A reused revision has no such start. */
function lastRolloutOf({ live, revisions: [current] }: Observation): number | undefined {
  const finished = progressOf(live);
  if (!current?.startedAt || stringAt(finished, 'reason') !== 'NewReplicaSetAvailable') return undefined;
  const seconds =
    (Date.parse(stringAt(finished, 'lastUpdateTime') ?? '') - Date.parse(current.startedAt)) / 1000;
  return seconds >= 0 && seconds <= LONGEST_ROLLOUT_SECONDS ? Math.round(seconds) : undefined;
}

function progressOf(live: KubeObject | null | undefined): Json | undefined {
  return listAt(live, 'status', 'conditions').find(
    (condition) => stringAt(condition, 'type') === 'Progressing',
  );
}

/** Whether the workload has yet to finish what it was last told to do. */
export function isRollingOut({ seen: { live }, kind }: Moved): boolean {
  if (!live || !kind.history) return false;
  const status = (key: string): number => numberAt(live, 'status', key) ?? 0;
  if (status('observedGeneration') < (numberAt(live.metadata, 'generation') ?? 0) && live.kind !== 'Rollout')
    return true;
  if (kind.sizedBy === 'nodes') return status('updatedNumberScheduled') < status('desiredNumberScheduled');
  const isProgressing = /^(?:ReplicaSetUpdated|NewReplicaSetCreated|ProgressDeadlineExceeded)$/.test(
    stringAt(progressOf(live), 'reason') ?? '',
  );
  const replicas = numberAt(live, 'spec', 'replicas') ?? 1;
  const wanted = replicas - (numberAt(live, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
  // A StatefulSet counts its last pod as updated before that is ready.
  const awaitsLastPod =
    stringAt(live, 'status', 'currentRevision') !== stringAt(live, 'status', 'updateRevision') &&
    status('readyReplicas') < replicas;
  return isProgressing || awaitsLastPod || status('updatedReplicas') < wanted;
}
