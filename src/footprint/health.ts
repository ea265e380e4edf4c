import { type Json, listAt, numberAt, stringAt, valueAt } from '../model/json.ts';
import { describeObject, type KubeObject } from '../model/object.ts';
import type { PredictedWorkload, Progress } from '../model/outcome.ts';
import { hasStandIn } from '../model/release.ts';
import { count, distinct } from '../model/words.ts';
import { containersOf, podTemplateOf } from '../model/workload.ts';

export interface Health {
  state: Exclude<Progress['state'], 'unavailable'>;
  cause?: string;
  appliedAt?: string | undefined;
}

const STUCK = /^(?:CrashLoopBackOff|ImagePullBackOff|InvalidImageName|CreateContainerConfigError)$/;

function conditionOf(object: KubeObject, type: string): Json | undefined {
  return listAt(object, 'status', 'conditions').find((condition) => stringAt(condition, 'type') === type);
}

/** Whether the live workload is yet what the merge should make it. */
export function hasArrived({ to, from, images }: PredictedWorkload, live: KubeObject | undefined): boolean {
  if (!live) return to === 0;
  const running = new Set(containersOf(podTemplateOf(live)).map(({ image }) => image));
  const size = numberAt(live, 'spec', 'replicas');
  return (
    images.every((image) => running.has(image) || hasStandIn(image)) &&
    (to === from || to === null || (size ?? to) === to)
  );
}

/** Reasons are named, and messages left out, since those may quote values that exist only in the cluster. */
export function workloadHealth(
  predicted: PredictedWorkload,
  live: KubeObject | undefined,
  newPods: readonly KubeObject[],
): Health {
  const what = describeObject(predicted);
  if (!live)
    return predicted.to === 0 || predicted.kind === 'Job'
      ? { state: 'healthy' }
      : { state: 'rolling-out', cause: `${what} is not in the cluster.` };
  const status = (key: string): number => numberAt(live, 'status', key) ?? 0;
  const isSet = (type: string): boolean => stringAt(conditionOf(live, type), 'status') === 'True';
  if (live.kind === 'CronJob' || (live.kind === 'Job' && isSet('Complete'))) return { state: 'healthy' };
  if (live.kind === 'Job')
    return {
      state: isSet('Failed') ? 'failed' : 'rolling-out',
      cause: `${what} ${isSet('Failed') ? `failed (${stringAt(conditionOf(live, 'Failed'), 'reason')})` : 'has not finished'}.`,
    };

  const isDaemon = live.kind === 'DaemonSet';
  const wanted = isDaemon ? status('desiredNumberScheduled') : (numberAt(live, 'spec', 'replicas') ?? 1);
  const [total, updated, available] = (
    isDaemon
      ? ['currentNumberScheduled', 'updatedNumberScheduled', 'numberAvailable']
      : ['replicas', 'updatedReplicas', 'availableReplicas']
  ).map(status);
  const isCurrent =
    Number(valueAt(live, 'status', 'observedGeneration')) >= (numberAt(live.metadata, 'generation') ?? 0);
  if (isCurrent && total === wanted && available === wanted && (updated ?? 0) >= wanted - predicted.heldBack)
    return { state: 'healthy' };

  const unready = newPods.filter((pod) => stringAt(conditionOf(pod, 'Ready'), 'status') !== 'True');
  const reasons = distinct(unready.map(reasonOf));
  const progress = stringAt(conditionOf(live, 'Progressing'), 'reason');
  const stalled =
    isCurrent &&
    (progress === 'ProgressDeadlineExceeded' || stringAt(live, 'status', 'phase') === 'Degraded');
  const pods =
    unready.length > 0
      ? `${count(unready.length, 'new pod')} not ready (${reasons.join(', ')})`
      : `${updated} of ${wanted} pods updated, ${available} available`;
  const cause = `${what}: ${pods}${isSet('ReplicaFailure') ? '; its pods cannot be created' : ''}${stalled ? '; its progress deadline passed' : ''}.`;
  return { state: stalled || reasons.some((reason) => STUCK.test(reason)) ? 'failed' : 'rolling-out', cause };
}

function reasonOf(pod: KubeObject): string {
  const statuses = [
    ...listAt(pod, 'status', 'initContainerStatuses'),
    ...listAt(pod, 'status', 'containerStatuses'),
  ];
  const waiting = statuses.map((status) => stringAt(status, 'state', 'waiting', 'reason')).find(Boolean);
  return (
    waiting ??
    stringAt(conditionOf(pod, 'PodScheduled'), 'reason') ??
    stringAt(pod, 'status', 'phase') ??
    'Unknown'
  );
}

/** The pods that came or went, counted as the card counts them: a replacement once. */
export function podsObserved(
  { from }: PredictedWorkload,
  pods: readonly KubeObject[],
  newPods: readonly KubeObject[],
): number {
  return Math.max(newPods.length, (from ?? 0) - (pods.length - newPods.length));
}

/** What Argo CD or Flux says of a commit. `includes` tells whether a revision is that commit or comes after it. */
export async function controllerHealth(
  live: KubeObject,
  who: string,
  includes: (revision: string | undefined) => Promise<boolean>,
): Promise<Health> {
  const waiting: Health = { state: 'not-applied', cause: `${who} has not applied it.` };
  const failed = (message: string | undefined): Health => ({
    state: 'failed',
    cause: `${who} could not apply it: ${message ?? 'no reason given'}`,
  });
  if (live.kind === 'Application') {
    const names = async (...path: string[]): Promise<boolean> => {
      const revisions = [
        valueAt(live, 'status', ...path, 'revision'),
        ...listAt(live, 'status', ...path, 'revisions'),
      ];
      return (await Promise.all(revisions.map((revision) => includes(stringAt(revision))))).includes(true);
    };
    const operation = valueAt(live, 'status', 'operationState');
    const isOurs = await names('operationState', 'syncResult');
    if (isOurs && /^(?:Failed|Error)$/.test(stringAt(operation, 'phase') ?? ''))
      return failed(stringAt(operation, 'message'));
    // An application that keeps what it may not prune stays out of sync after a sync that went well.
    const isApplied =
      (isOurs && stringAt(operation, 'phase') === 'Succeeded') ||
      (stringAt(live, 'status', 'sync', 'status') === 'Synced' && (await names('sync')));
    return isApplied
      ? { state: 'healthy', appliedAt: isOurs ? stringAt(operation, 'finishedAt') : undefined }
      : waiting;
  }
  const ready = conditionOf(live, 'Ready');
  const hasFailed =
    stringAt(ready, 'status') === 'False' &&
    !/^(?:DependencyNotReady|Progressing.*)$/.test(stringAt(ready, 'reason') ?? '');
  if (live.kind === 'HelmRelease') {
    if (numberAt(ready, 'observedGeneration') !== numberAt(live.metadata, 'generation')) return waiting;
    return hasFailed
      ? failed(stringAt(ready, 'message'))
      : stringAt(ready, 'status') === 'True'
        ? { state: 'healthy' }
        : waiting;
  }
  const commitIn = (key: string): string | undefined =>
    /[\da-f]{40}$/.exec(stringAt(live, 'status', key) ?? '')?.[0];
  if (
    (await includes(commitIn('lastAppliedRevision'))) ||
    (await includes(commitIn('lastAppliedOriginRevision')))
  ) {
    return {
      state: 'healthy',
      appliedAt: stringAt(ready, 'status') === 'True' ? stringAt(ready, 'lastTransitionTime') : undefined,
    };
  }
  return hasFailed && (await includes(commitIn('lastAttemptedRevision')))
    ? failed(stringAt(ready, 'message'))
    : waiting;
}
