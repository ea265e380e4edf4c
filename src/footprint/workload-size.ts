import { isDeepStrictEqual } from 'node:util';
import type { WorkloadFact } from '../model/facts.ts';
import { ignoredIn, isIgnored } from '../model/ignored-fields.ts';
import { numberAt, stringAt, valueAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import type { Observation } from '../model/observation.ts';
import type { Target } from '../model/target.ts';
import type { WorkloadKind } from '../model/workload.ts';
import { AUTOSCALER_KIND_NAMES, type ObjectSet } from '../model/world.ts';

export interface Size {
  from: number | null;
  to: number | null;
  /** Pods that are available now. */
  available: number | null;
}

const PLACEMENT = ['nodeSelector', 'affinity', 'tolerations', 'nodeName'];

export function scaleTargetOf(autoscaler: KubeObject): { kind: string; name: string } {
  const reference = valueAt(autoscaler, 'spec', 'scaleTargetRef');
  return { kind: stringAt(reference, 'kind') ?? 'Deployment', name: stringAt(reference, 'name') ?? '' };
}

/** The KEDA ScaledObject or the HorizontalPodAutoscaler that scales a workload. */
export function autoscalerOf(workload: KubeObject, objects: ObjectSet): KubeObject | undefined {
  const { kind, namespace, name } = refOf(workload);
  return objects
    .list(AUTOSCALER_KIND_NAMES, namespace)
    .find((one) => scaleTargetOf(one).name === name && scaleTargetOf(one).kind === kind);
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
export function sizeOf(seen: Observation, kind: WorkloadKind, target: Target, isAutoscaled: boolean): Size {
  const { before, after, live, isReplaced } = seen;
  const now = live === undefined ? before : (live ?? undefined);
  const from = now ? podsNow(now, kind, live !== undefined, isAutoscaled) : 0;
  const reported = numberAt(
    live,
    'status',
    kind.sizedBy === 'nodes' ? 'numberAvailable' : 'availableReplicas',
  );
  const reportsAvailability = live && (kind.sizedBy === 'replicas' || kind.sizedBy === 'nodes');
  const ignored = ignoredIn(seen.object, target);
  const keepsCount = now && ignored.areKept && isIgnored(ignored, ['spec', 'replicas']);
  const to = !after
    ? 0
    : keepsCount
      ? from
      : podsAfter(seen, after, kind, isReplaced ? undefined : now && from);
  return { from, to, available: reportsAvailability ? (reported ?? 0) : from };
}

function podsNow(
  now: KubeObject,
  { sizedBy }: WorkloadKind,
  isLive: boolean,
  isAutoscaled: boolean,
): number | null {
  if (sizedBy === 'replicas')
    return countOf(now) ?? (isAutoscaled || valueAt(now, 'spec', 'replicas') !== undefined ? null : 1);
  if (sizedBy === 'nodes') return isLive ? (numberAt(now, 'status', 'desiredNumberScheduled') ?? 0) : null;
  if (sizedBy === 'runs') return numberAt(now, 'status', 'active') ?? 0;
  return sizedBy === 'itself' ? 1 : 0;
}

/** `from` is undefined for a workload that does not exist yet. */
function podsAfter(
  { before, applied }: Observation,
  after: KubeObject,
  { sizedBy }: WorkloadKind,
  from: number | null | undefined,
): number | null {
  if (sizedBy === 'replicas') {
    if (typeof valueAt(applied ?? after, 'spec', 'replicas') === 'string') return null;
    // Taking `replicas` out of Git resets the count to 1.
    return countOf(applied ?? after) ?? (from === undefined || countOf(before) !== undefined ? 1 : from);
  }
  if (sizedBy === 'nodes') {
    const placement = (object: KubeObject | undefined): unknown =>
      PLACEMENT.map((key) => valueAt(object, 'spec', 'template', 'spec', key));
    return isDeepStrictEqual(placement(before), placement(after)) ? (from ?? null) : null;
  }
  if (sizedBy === 'runs') {
    if (valueAt(after, 'spec', 'suspend') === true) return 0;
    const starts = from === undefined || valueAt(before, 'spec', 'suspend') === true;
    if (starts)
      return Math.min(
        numberAt(after, 'spec', 'parallelism') ?? 1,
        numberAt(after, 'spec', 'completions') ?? Infinity,
      );
  }
  return from ?? (sizedBy === 'itself' ? 1 : 0);
}

/** The server refuses any other number, and the facts must still be well-formed to say so. */
function countOf(object: KubeObject | undefined): number | undefined {
  const count = numberAt(object, 'spec', 'replicas');
  return count !== undefined && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}
