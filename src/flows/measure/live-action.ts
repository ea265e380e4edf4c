import type { Access } from '../../cluster/access.ts';
import { patchRequest } from '../../cluster/act.ts';
import { type Cluster, pathOf } from '../../cluster/cluster.ts';
import { stubOf } from '../../cluster/kinds.ts';
import type { ApiRequest } from '../../cluster/transport.ts';
import { factsOf } from '../../footprint/facts.ts';
import { undoneWhen } from '../../footprint/undone-when.ts';
import type { ObjectFilter } from '../../intent/action.ts';
import type { AgentConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import type { Facts } from '../../model/facts.ts';
import { withValue } from '../../util/json-edit.ts';
import { type JsonObject, valueAt } from '../../util/json.ts';
import { describeObject, groupKindOf, type KubeObject, refOf } from '../../kube/object.ts';
import type { ObjectEvidence, Operation } from '../../model/observation.ts';
import type { LiveAction } from '../../model/ticket.ts';
import { Refusal } from '../../model/verdict.ts';
import { RESTARTED_AT } from '../../kube/workload.ts';
import { type Base, clusterAmbiguity, seenThrough } from '../base.ts';
import { Finder } from '../propose/find-object.ts';
import { dryRunObject, type DryRunContext } from './dry-run-object.ts';
import { withoutLiveValues } from '../../cluster/live-values.ts';
import type { Target } from '../../model/target.ts';
import { withRelatedObjects } from './dry-run-changes.ts';

// The kinds that deploy/rbac lets the act identity patch.
const RESTARTABLE: ObjectFilter = {
  noun: 'Deployment, StatefulSet or DaemonSet',
  accepts: (object) => /^apps\/(?:Deployment|StatefulSet|DaemonSet)$/.test(groupKindOf(object)),
};
const SCALABLE: ObjectFilter = {
  noun: 'Deployment or StatefulSet',
  accepts: (object) => /^apps\/(?:Deployment|StatefulSet)$/.test(groupKindOf(object)),
};

interface Field {
  path: string[];
  value: string | number;
}

export interface MeasuredAction {
  facts: Facts;
  /** The action, with the kind and the target of the object that was found. */
  action: LiveAction;
  undoneWhen: string;
  secrets: string[];
  /** The request that was dry-run, bound to the version of the object that was measured. */
  write: { context: string | null; request: ApiRequest } | undefined;
}

/**
 * Measures an action as `measure` does a merge: its operation is dry-run, the objects around it are read, and the same
 * facts follow. Only the operation differs. It is one patch of the live object, since no sync comes with it.
 */
export async function measureAction(
  from: Base,
  { choice, sets }: LiveAction,
  scope: AgentConfig | null,
  access: Access,
): Promise<MeasuredAction> {
  const stamp = { basis: access.basis, measuredAt: new Date().toISOString() };
  const { layout } = seenThrough(from, access);
  const { unit, object } = await new Finder(layout, scope).object(
    choice,
    'replicas' in sets ? SCALABLE : RESTARTABLE,
  );
  const { target } = unit;
  const ambiguity = clusterAmbiguity(target, await layout.targets());
  if (ambiguity !== undefined)
    throw new Refusal(
      'facts-unavailable',
      `Its cluster is not known: ${ambiguity}.`,
      'Have a person add its context to the configuration.',
    );
  const field = fieldOf(sets);
  const context = { access, target, arriving: [], ambiguity };
  const operation = await operationOn(object, field, context);
  const tried = await dryRunObject(operation, context);
  // The operation holds live values, so those that the server's messages must not show are told from Git's object.
  const evidence = { ...withoutLiveValues({ ...tried, before: object, after: object }), ...operation };

  const cluster = tried.live && access.basis !== 'git' ? await access.open(target.context) : undefined;
  const rendering = await layout.render(unit);
  const secrets = [...rendering.secretValues()];
  const parts = [{ target: withoutSyncLimits(target), rendering, observations: [evidence] }];
  const observed = await withRelatedObjects(parts, cluster, secrets);
  return {
    facts: factsOf({ ...stamp, observed, config: layout.config }),
    action: { choice: { ...choice, kind: object.kind, target: target.name }, sets },
    undoneWhen: undoneWhen(object, field.path, target, await controllerObjectOf(target, cluster)),
    secrets,
    write: access.basis === 'dry-run' ? await writeOf(evidence, target, cluster) : undefined,
  };
}

function fieldOf(sets: LiveAction['sets']): Field {
  return 'replicas' in sets
    ? { path: ['spec', 'replicas'], value: sets.replicas }
    : { path: ['spec', 'template', 'metadata', 'annotations', RESTARTED_AT], value: sets.restartedAt };
}

/** Starts from the live object where that can be read, and from Git's where it cannot. */
async function operationOn(
  object: KubeObject,
  { path, value }: Field,
  context: DryRunContext,
): Promise<Operation> {
  const { access } = context;
  const read = await dryRunObject(
    { object, before: object, after: object },
    { ...context, access: access.basis === 'git' ? access : { ...access, basis: 'live' } },
  );
  const { live } = read;
  const what = describeObject(refOf(object));
  if (live === null)
    throw new Refusal('facts-unavailable', `${what} is not in the cluster.`, 'Have it synced first.');
  if (live && valueAt(live, ...path) === value)
    throw new Refusal('no-effect', `${what} is already as asked.`, 'Nothing needs to be done.');
  if (!live && access.basis === 'dry-run')
    throw new ProvisoError(
      'unavailable',
      `${what} could not be read: ${read.note ?? 'the job lacks the right to read it'}`,
    );
  const before = live ? { ...read.object, spec: live.spec } : read.object;
  const after = withValue(before, path, value);
  const patch = path.reduceRight<JsonObject>(
    (inner, key, index) => ({ [key]: index === path.length - 1 ? value : inner }),
    {},
  );
  return { object: after, before, after, patch };
}

/** What a controller ignores or follows limits a merge, and not a direct write. */
function withoutSyncLimits(target: Target): Target {
  const { controller } = target;
  return {
    ...target,
    controller: controller && { ...controller, ignoreDifferences: [], pinnedTo: null, readsFrom: undefined },
  };
}

/** The Application, Kustomization or HelmRelease that applies a target: the live one if it can be read, or else Git's. */
async function controllerObjectOf(
  { controller, declaration }: Target,
  cluster: Cluster | undefined,
): Promise<KubeObject | undefined> {
  if (!controller) return undefined;
  const live =
    cluster && (await attempt(cluster.live(stubOf(controller.kind, controller.namespace, controller.name))));
  return [live instanceof ProvisoError ? undefined : live, declaration?.object].find(
    (one) => one?.kind === controller.kind,
  );
}

async function writeOf(
  { live, patch }: ObjectEvidence,
  { context }: Target,
  cluster: Cluster | undefined,
): Promise<MeasuredAction['write']> {
  const resource = live && (await cluster?.resourceOf(live));
  if (!live || !resource)
    throw new ProvisoError('unavailable', 'the workload could not be read for its dry-run');
  const { uid, resourceVersion } = live.metadata;
  return {
    context,
    request: patchRequest(pathOf(resource, live), { ...patch, metadata: { uid, resourceVersion } }),
  };
}
