import type { Access } from '../../cluster/access.ts';
import { patchRequest } from '../../cluster/act.ts';
import { asObject, type Cluster, pathOf } from '../../cluster/cluster.ts';
import { dryRunPod } from '../../cluster/dry-run-pod.ts';
import { stubOf } from '../../cluster/kinds.ts';
import { complaintOf, failureOf, isRejection } from '../../cluster/status.ts';
import type { ApiRequest } from '../../cluster/transport.ts';
import { factsOf } from '../../footprint/facts.ts';
import { undoneWhen } from '../../footprint/undone-when.ts';
import { startsPods } from '../../footprint/workload.ts';
import type { ObjectFilter } from '../../intent/action.ts';
import type { AgentConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import type { Facts } from '../../model/facts.ts';
import { withValue } from '../../util/json-edit.ts';
import { type JsonObject, valueAt } from '../../util/json.ts';
import { describeObject, groupKindOf, type KubeObject, refOf } from '../../kube/object.ts';
import type { ObjectEvidence } from '../../model/observation.ts';
import type { LiveAction } from '../../model/ticket.ts';
import { Refusal } from '../../model/verdict.ts';
import { RESTARTED_AT } from '../../kube/workload.ts';
import { type Base, clusterAmbiguity, seenThrough } from '../base.ts';
import { Finder } from '../propose/find-object.ts';
import { dryRunObject } from './dry-run-object.ts';
import { relatedObjectsOf } from './related-objects.ts';

// The kinds that deploy/rbac lets the act identity patch.
const RESTARTABLE: ObjectFilter = {
  noun: 'Deployment, StatefulSet or DaemonSet',
  accepts: (object) => /^apps\/(?:Deployment|StatefulSet|DaemonSet)$/.test(groupKindOf(object)),
};
const SCALABLE: ObjectFilter = {
  noun: 'Deployment or StatefulSet',
  accepts: (object) => /^apps\/(?:Deployment|StatefulSet)$/.test(groupKindOf(object)),
};

export interface MeasuredAction {
  facts: Facts;
  /** Naming its object beyond doubt. */
  action: LiveAction;
  undoneWhen: string;
  secrets: string[];
  /** The request that was dry-run, bound to the version of the object that was measured. */
  write: { context: string | null; request: ApiRequest } | undefined;
}

/** The facts of a change that starts from the live object and not from Git, since no sync comes with it. */
export async function measureAction(
  from: Base,
  { choice, sets }: LiveAction,
  scope: AgentConfig | null,
  access: Access,
): Promise<MeasuredAction> {
  const stamp = { basis: access.basis, measuredAt: new Date().toISOString() };
  const { layout } = seenThrough(from, access);
  const isScale = 'replicas' in sets;
  const { unit, object } = await new Finder(layout, scope).object(choice, isScale ? SCALABLE : RESTARTABLE);
  const { target } = unit;
  const { controller, context } = target;
  const ambiguity = clusterAmbiguity(target, await layout.targets());
  if (ambiguity !== undefined)
    throw new Refusal(
      'facts-unavailable',
      `Its cluster is not known: ${ambiguity}.`,
      'Have a person add it.',
    );
  const path = isScale ? ['spec', 'replicas'] : ['spec', 'template', 'metadata', 'annotations', RESTARTED_AT];
  const value = isScale ? sets.replicas : sets.restartedAt;

  const reach = { target, arriving: [], ambiguity };
  const read = await dryRunObject(
    { object, before: object, after: object },
    { ...reach, access: access.basis === 'git' ? access : { ...access, basis: 'live' } },
  );
  const { live } = read;
  const what = describeObject(refOf(object));
  if (live === null)
    throw new Refusal('facts-unavailable', `${what} is not in the cluster.`, 'Have it synced first.');
  if (live && valueAt(live, ...path) === value)
    throw new Refusal('no-effect', `${what} is already as asked.`, 'Nothing needs to be done.');
  const before = live ? { ...read.object, spec: live.spec } : read.object;
  const after = withValue(before, path, value);
  const seen: ObjectEvidence = { ...read, object: after, before, after };

  const cluster = live && access.basis !== 'git' ? await access.open(context) : undefined;
  const resource = await cluster?.resourceOf(after);
  const patch = path.reduceRight<JsonObject>(
    (inner, key, index) => ({ [key]: index === path.length - 1 ? value : inner }),
    {},
  );
  let write: MeasuredAction['write'];
  if (access.basis === 'dry-run') {
    if (!live || !cluster || !resource)
      throw new ProvisoError('unavailable', `${what} could not be read: ${read.note ?? 'no right to'}`);
    const address = pathOf(resource, live);
    Object.assign(seen, await tried(cluster, patchRequest(address, patch), after));
    if (seen.dryRun === 'passed' && startsPods(seen, target))
      seen.pod = await dryRunPod(cluster, seen, reach);
    const { uid, resourceVersion } = live.metadata;
    write = { context, request: patchRequest(address, { ...patch, metadata: { uid, resourceVersion } }) };
  }

  const rendering = await layout.render(unit);
  const secrets = [...rendering.secretValues()];
  // What a controller ignores or follows limits a merge, and not a direct write.
  const bypassed = controller && {
    ...controller,
    ignoreDifferences: [],
    pinnedTo: null,
    readsFrom: undefined,
  };
  const observed = { target: { ...target, controller: bypassed }, observations: [seen] };
  const related = await relatedObjectsOf([{ ...observed, rendering }], cluster);
  const running =
    controller &&
    cluster &&
    (await attempt(cluster.live(stubOf(controller.kind, controller.namespace, controller.name))));
  const declared = [running instanceof ProvisoError ? undefined : running, target.declaration?.object].find(
    (one) => one && one.kind === controller?.kind,
  );
  return {
    facts: factsOf({ ...stamp, observed: [{ ...observed, secrets, related }], config: layout.config }),
    action: { choice: { ...choice, kind: object.kind, target: target.name }, sets },
    undoneWhen: undoneWhen(object, path, target, declared ?? undefined),
    secrets,
    write,
  };
}

async function tried(
  cluster: Cluster,
  request: ApiRequest,
  object: KubeObject,
): Promise<Partial<ObjectEvidence>> {
  const reply = await cluster.request(request);
  if (reply.status < 300)
    return { dryRun: 'passed', applied: asObject(reply.body, object), warnings: reply.warnings };
  if (!isRejection(reply)) throw failureOf(reply);
  return { dryRun: 'rejected', note: complaintOf(reply) };
}
