import { conditionOf, isSince } from '../kube/conditions.ts';
import type { KubeObject } from '../kube/object.ts';
import { listAt, numberAt, stringAt, valueAt } from '../util/json.ts';
import type { Health } from './health.ts';

/** A merge, as a controller's status is held against it. */
export interface Merge {
  at: string;
  /** Whether a revision is the merge commit, or comes after it. */
  isIn(revision: string | undefined): Promise<boolean>;
}

/** The reasons that follow from a Helm action. With any other, such as a chart that is still being fetched, none has run. */
const RELEASE_FAILED = /^(?:(?:Install|Upgrade|Test)Failed|(?:Rollback|Uninstall)(?:Failed|Succeeded))$/;
const KUSTOMIZATION_WAITS = /^(?:DependencyNotReady|ArtifactFailed|HealthCheckCanceled|Progressing.*)$/;

/** What Argo CD or Flux says of a merge. `who` names the controller. */
export async function controllerHealth(live: KubeObject, who: string, merge: Merge): Promise<Health> {
  if (live.kind === 'Application') return applicationHealth(live, who, merge);
  return live.kind === 'HelmRelease'
    ? releaseHealth(live, who, merge)
    : kustomizationHealth(live, who, merge);
}

function waiting(who: string, message?: string): Health {
  return { state: 'not-applied', cause: `${who} has not applied it${message ? `: ${message}` : '.'}` };
}

function failed(who: string, message = 'no reason given'): Health {
  return { state: 'failed', cause: `${who} could not apply it: ${message}` };
}

async function applicationHealth(live: KubeObject, who: string, merge: Merge): Promise<Health> {
  const names = async (...path: string[]): Promise<boolean> => {
    const revisions = [
      valueAt(live, 'status', ...path, 'revision'),
      ...listAt(live, 'status', ...path, 'revisions'),
    ];
    return (await Promise.all(revisions.map((revision) => merge.isIn(stringAt(revision))))).includes(true);
  };
  const operation = valueAt(live, 'status', 'operationState');
  const isOurs = await names('operationState', 'syncResult');
  const [phase = '', message] = [stringAt(operation, 'phase'), stringAt(operation, 'message')];
  if (isOurs && /^(?:Failed|Error)$/.test(phase)) return failed(who, message);
  // Later waves and hooks may yet fail.
  if (isOurs && phase !== 'Succeeded')
    return { state: 'rolling-out', cause: `${who} is still syncing it: ${message ?? phase}` };
  const request = valueAt(operation, 'operation', 'sync');
  const isWhole = listAt(request, 'resources').length === 0 && valueAt(request, 'dryRun') !== true;
  // An application that keeps what it may not prune stays out of sync after a sync that went well.
  if (isOurs && isWhole) return { state: 'healthy', appliedAt: stringAt(operation, 'finishedAt') };
  if (stringAt(live, 'status', 'sync', 'status') === 'Synced' && (await names('sync')))
    return { state: 'healthy' };
  const error = listAt(live, 'status', 'conditions').find((one) => stringAt(one, 'type')?.endsWith('Error'));
  return waiting(who, stringAt(error, 'message'));
}

function releaseHealth(live: KubeObject, who: string, merge: Merge): Health {
  const ready = conditionOf(live, 'Ready');
  if (numberAt(ready, 'observedGeneration') !== numberAt(live.metadata, 'generation')) return waiting(who);
  const [status, changedAt] = [stringAt(ready, 'status'), stringAt(ready, 'lastTransitionTime')];
  // Its chart and its values can change while it does not, so its status may be that of an earlier release.
  if (status === 'True') {
    const appliedAt = stringAt(listAt(live, 'status', 'history')[0], 'lastDeployed') ?? changedAt;
    return isSince(appliedAt, merge.at) ? { state: 'healthy', appliedAt } : waiting(who);
  }
  if (status !== 'False') return waiting(who);
  const isFinal =
    RELEASE_FAILED.test(stringAt(ready, 'reason') ?? '') ||
    stringAt(conditionOf(live, 'Stalled'), 'status') === 'True';
  return (isFinal && isSince(changedAt, merge.at) ? failed : waiting)(who, stringAt(ready, 'message'));
}

async function kustomizationHealth(live: KubeObject, who: string, merge: Merge): Promise<Health> {
  const ready = conditionOf(live, 'Ready');
  const status = stringAt(ready, 'status');
  const names = (key: string): Promise<boolean> =>
    merge.isIn(/[\da-f]{40}$/.exec(stringAt(live, 'status', key) ?? '')?.[0]);
  if ((await names('lastAppliedRevision')) || (await names('lastAppliedOriginRevision')))
    return {
      state: 'healthy',
      appliedAt: status === 'True' ? stringAt(ready, 'lastTransitionTime') : undefined,
    };
  if (status !== 'False') return waiting(who);
  const hasFailed =
    !KUSTOMIZATION_WAITS.test(stringAt(ready, 'reason') ?? '') && (await names('lastAttemptedRevision'));
  return (hasFailed ? failed : waiting)(who, stringAt(ready, 'message'));
}
