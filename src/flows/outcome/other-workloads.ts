import type { Cluster } from '../../cluster/cluster.ts';
import { podsCounted, podsObserved, workloadHealth } from '../../footprint/health.ts';
import { countOf } from '../../footprint/workload-size.ts';
import { conditionOf, isSince, writesSince } from '../../kube/conditions.ts';
import { objectKeyOf } from '../../kube/fact-keys.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { hasOutdatedPods, ROLLING_KINDS, workloadKindOf } from '../../kube/workload.ts';
import type { PredictedWorkload, Prediction } from '../../model/outcome.ts';
import type { Layout, RenderUnit } from '../../render/layout.ts';
import { jsonDigest } from '../../util/digest.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { numberAt, stringAt } from '../../util/json.ts';
import { readWorkload, type WorkloadLook } from './workload.ts';

/** The workloads of a target that the prediction does not name. */
export interface OtherWorkloads {
  /** Null where the target cannot be rendered. */
  watched: number | null;
  /** The entries of a baseline. */
  replicas: [string, number][];
  moved: WorkloadLook[];
}

/** What a person does by hand is not the sync's doing. */
const BY_HAND = /^(?:kubectl|k9s)/;

/** A sync applies more than what changed, so it can move pods that no card named. */
export async function lookAtOthers(
  cluster: Cluster,
  layout: Layout,
  units: readonly RenderUnit[],
  prediction: Prediction,
): Promise<OtherWorkloads> {
  const predicted = new Set(prediction.workloads.map(objectKeyOf));
  const perUnit = units.map(async (unit) => {
    const rendering = await attempt(layout.render(unit));
    if (rendering instanceof ProvisoError) return null;
    const target = unit.target.name;
    const others = rendering
      .mentioning(new RegExp(ROLLING_KINDS.join('|')))
      .filter(
        (one) => workloadKindOf(one)?.history && !predicted.has(objectKeyOf({ target, ...refOf(one) })),
      );
    return Promise.all(others.map((manifest) => lookAtOther(cluster, target, manifest, prediction)));
  });
  const results = await Promise.all(perUnit);
  const all = results.flatMap((one) => one ?? []);
  return {
    watched: results.includes(null) ? null : all.length,
    replicas: all.map(({ key, replicas }) => [key, replicas]),
    moved: all.flatMap(({ look }) => look ?? []),
  };
}

async function lookAtOther(
  cluster: Cluster,
  target: string,
  manifest: KubeObject,
  prediction: Prediction,
): Promise<{ key: string; replicas: number; look: WorkloadLook | undefined }> {
  const place = { target, ...refOf(manifest) };
  // An agent can read the outcome, and may not know the names of all that shares its target.
  const key = jsonDigest(objectKeyOf(place)).slice(0, 12);
  const live = await cluster.live(manifest);
  const replicas = countOf(live) ?? podsCounted(live) ?? 0;
  const { baseline, mergedAt, isComplete, listed } = prediction;
  const at = baseline?.at ?? mergedAt;
  if (!live || writesSince(live, at).every(({ manager }) => BY_HAND.test(manager)))
    return { key, replicas, look: undefined };

  const before = baseline?.replicas[key];
  const start = { pods: before ?? replicas, at };
  const expected: PredictedWorkload = {
    ...place,
    from: start.pods,
    to: replicas,
    affected: isComplete ? 0 : null,
    heldBack: 0,
    replaced: null,
    images: [],
    templateChanges: false,
    leavesRevision: null,
    isAutoscaled: false,
    isDeleted: false,
    start,
  };
  const seen = await readWorkload(cluster, place);
  const health = workloadHealth(expected, seen);
  const observed = podsObserved(expected, seen) ?? 0;
  const isUnseen =
    (numberAt(live, 'status', 'observedGeneration') ?? Infinity) <
    (numberAt(live.metadata, 'generation') ?? 0);
  const isProgressing = isSince(stringAt(conditionOf(live, 'Progressing'), 'lastUpdateTime'), at);
  const isRolled = hasOutdatedPods(live) ? observed > 0 || isProgressing : observed >= Math.max(replicas, 1);
  // Where Git sets no count, pods come and go with an autoscaler.
  const hasGitsCount = countOf(manifest) === replicas;
  const isResized = hasGitsCount && (observed > 0 || start.pods !== replicas);
  // Pods that are gone leave no trace, so they can be counted only from a look before the sync.
  const mayHaveShrunk =
    hasGitsCount &&
    before === undefined &&
    !isRolled &&
    !isResized &&
    listed?.includes(objectKeyOf(place)) === false;
  const workload = {
    ...place,
    predicted: expected.affected,
    observed: mayHaveShrunk ? null : observed,
    start,
  };
  return {
    key,
    replicas,
    look: isUnseen || isRolled || isResized || mayHaveShrunk ? { health, workload } : undefined,
  };
}
