import { isDeepStrictEqual } from 'node:util';
import type { WorkloadFact } from '../model/facts.ts';
import { numberAt, stringAt, valueAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import type { Observation } from '../model/observation.ts';
import type { WorkloadKind } from '../model/workload.ts';

export interface Size {
  from: number | null;
  to: number | null;
  /** Pods that are available now. */
  available: number | null;
}

const PLACEMENT = ['nodeSelector', 'affinity', 'tolerations', 'nodeName'];

/** The HorizontalPodAutoscaler or KEDA ScaledObject that scales a workload. */
export function autoscalerOf(
  workload: KubeObject,
  autoscalers: readonly KubeObject[],
): KubeObject | undefined {
  const { kind, namespace, name } = refOf(workload);
  return autoscalers.find(
    (autoscaler) =>
      refOf(autoscaler).namespace === namespace &&
      stringAt(autoscaler, 'spec', 'scaleTargetRef', 'name') === name &&
      (stringAt(autoscaler, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment') === kind,
  );
}

export function rangeOf(autoscaler: KubeObject): NonNullable<WorkloadFact['autoscaler']> {
  const { kind, name } = refOf(autoscaler);
  const bound = (hpa: string, keda: string): number | undefined =>
    numberAt(autoscaler, 'spec', kind === 'ScaledObject' ? keda : hpa);
  return {
    kind,
    name,
    min: bound('minReplicas', 'minReplicaCount') ?? Number(kind !== 'ScaledObject'),
    max: bound('maxReplicas', 'maxReplicaCount') ?? 100,
  };
}

/** How many pods a workload has, and will have. Null where only the cluster can tell, and it was not read. */
export function sizeOf(seen: Observation, kind: WorkloadKind, isAutoscaled: boolean): Size {
  const { before, after, live } = seen;
  const now = live === undefined ? before : (live ?? undefined);
  const from = now ? podsNow(now, kind, live !== undefined, isAutoscaled) : 0;
  const reported = numberAt(
    live,
    'status',
    kind.sizedBy === 'nodes' ? 'numberAvailable' : 'availableReplicas',
  );
  const reportsAvailability = live && (kind.sizedBy === 'replicas' || kind.sizedBy === 'nodes');
  return {
    from,
    to: after ? podsAfter(seen, after, kind, now && from) : 0,
    available: reportsAvailability ? (reported ?? 0) : from,
  };
}

function podsNow(
  now: KubeObject,
  { sizedBy }: WorkloadKind,
  isLive: boolean,
  isAutoscaled: boolean,
): number | null {
  if (sizedBy === 'replicas') return numberAt(now, 'spec', 'replicas') ?? (isAutoscaled ? null : 1);
  if (sizedBy === 'nodes') return isLive ? (numberAt(now, 'status', 'desiredNumberScheduled') ?? 0) : null;
  if (sizedBy === 'runs') return numberAt(now, 'status', 'active') ?? 0;
  return sizedBy === 'itself' ? 1 : 0;
}

/** `from` is undefined for a workload that does not exist yet. */
function podsAfter(
  seen: Observation,
  after: KubeObject,
  { sizedBy }: WorkloadKind,
  from: number | null | undefined,
): number | null {
  const { before, applied } = seen;
  if (sizedBy === 'replicas') {
    // Taking `replicas` out of Git resets the count to 1.
    const unmanaged = from === undefined || numberAt(before, 'spec', 'replicas') !== undefined ? 1 : from;
    return numberAt(applied ?? after, 'spec', 'replicas') ?? unmanaged;
  }
  if (sizedBy === 'nodes') {
    const placement = (object: KubeObject | undefined): unknown =>
      PLACEMENT.map((key) => valueAt(object, 'spec', 'template', 'spec', key));
    return isDeepStrictEqual(placement(before), placement(after)) ? (from ?? null) : null;
  }
  if (sizedBy === 'runs' && from === undefined) {
    if (valueAt(after, 'spec', 'suspend') === true) return 0;
    return Math.min(
      numberAt(after, 'spec', 'parallelism') ?? 1,
      numberAt(after, 'spec', 'completions') ?? Infinity,
    );
  }
  return from ?? (sizedBy === 'itself' ? 1 : 0);
}
