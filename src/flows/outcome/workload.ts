import type { Cluster } from '../../cluster/cluster.ts';
import { stubOf, typeOf } from '../../cluster/kinds.ts';
import {
  hasArrived,
  type Health,
  type LiveWorkload,
  ownPods,
  podsCounted,
  podsObserved,
  workloadHealth,
} from '../../footprint/health.ts';
import { describeObject, type ObjectRef } from '../../kube/object.ts';
import { workloadKindOf } from '../../kube/workload.ts';
import type { ObservedWorkload, PredictedWorkload } from '../../model/outcome.ts';
import { objectAt } from '../../util/json.ts';

// How far this clock may be ahead of the cluster's.
const CLOCK_SKEW_MILLISECONDS = 2000;

export interface WorkloadLook {
  health: Health;
  workload: ObservedWorkload;
}

/** The latest time, on the cluster's clock, that is surely before a look that begins now. */
export function timeOfLook(earliest: string): string {
  return new Date(Math.max(Date.now() - CLOCK_SKEW_MILLISECONDS, Date.parse(earliest))).toISOString();
}

export async function lookAtWorkload(
  cluster: Cluster,
  predicted: PredictedWorkload,
  { hasMovedOn, isWaiting }: { hasMovedOn: boolean; isWaiting: boolean },
): Promise<WorkloadLook> {
  const { target, kind, namespace, name, affected, start } = predicted;
  const at = timeOfLook(start.at);
  const seen = await readWorkload(cluster, predicted);
  const workload = { target, kind, namespace, name, predicted: affected, start };
  // A Job that has run may have been cleared away.
  if (hasArrived(predicted, seen, hasMovedOn) || (kind === 'Job' && !seen.live && !isWaiting))
    return {
      health: workloadHealth(predicted, seen),
      workload: { ...workload, observed: podsObserved(predicted, seen) },
    };
  const pods = podsCounted(seen.live) ?? start.pods;
  return {
    health: { state: 'not-applied', cause: `${describeObject(predicted)} does not show the change.` },
    workload: { ...workload, observed: null, start: isWaiting ? { pods, at } : start },
  };
}

export async function readWorkload(
  cluster: Cluster,
  { kind, namespace, name }: ObjectRef,
): Promise<LiveWorkload> {
  const live = await cluster.live(stubOf(kind, namespace, name));
  if (!live || kind === 'CronJob') return { live, pods: [], revision: undefined };
  if (kind === 'Pod') return { live, pods: [live], revision: undefined };
  // The labels only shorten the lists.
  const labels = objectAt(live, 'spec', 'selector', 'matchLabels');
  const [pods, replicaSets, [revision]] = await Promise.all([
    cluster.list(typeOf('Pod'), namespace, labels),
    workloadKindOf(live)?.history === 'ReplicaSet'
      ? cluster.list(typeOf('ReplicaSet'), namespace, labels)
      : [],
    cluster.revisions(live),
  ]);
  return { live, pods: ownPods(live, replicaSets, pods), revision };
}
