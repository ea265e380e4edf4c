import type { Access } from '../cluster/access.ts';
import { applyRequest } from '../cluster/apply.ts';
import { asObject, type Cluster, pathOf } from '../cluster/cluster.ts';
import { complaintOf, failureOf, isRejection } from '../cluster/status.ts';
import type { ApiReply } from '../cluster/transport.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { withValue } from '../model/json-edit.ts';
import { listAt, stringAt } from '../model/json.ts';
import { groupKindOf, type KubeObject, refOf } from '../model/object.ts';
import type { Observation } from '../model/observation.ts';
import { isEncrypted, isSecret } from '../model/redact.ts';
import { hasStandIn } from '../model/release.ts';
import { placed } from '../model/scope.ts';
import { isForced, isHook, isPruned, syncOption } from '../model/sync-options.ts';
import type { Target } from '../model/target.ts';
import { listed, quoted } from '../model/words.ts';
import type { ObjectChange } from '../render/rendering.ts';

export interface Setting {
  access: Access;
  target: Target;
  /** Why it is not known which cluster the target is in. */
  ambiguity: string | undefined;
  /** Namespaces and CRDs that the same change applies. A dry-run stores nothing, so it cannot see them. */
  arriving: readonly KubeObject[];
}

/** Reads one changed object from its cluster and dry-runs it, as far as the access allows. */
export async function observe(
  { before, after, object }: ObjectChange,
  setting: Setting,
): Promise<Observation> {
  const { access, target, ambiguity } = setting;
  const seen: Observation = {
    object,
    before,
    after,
    live: undefined,
    applied: undefined,
    revisions: [],
    dryRun: 'not-run',
    note: null,
  };
  if (isEncrypted(object))
    return { ...seen, dryRun: 'deferred', note: 'it is encrypted, so it cannot be checked' };
  if (access.basis === 'git') return seen;
  if (ambiguity !== undefined) return { ...seen, dryRun: 'deferred', note: ambiguity };

  const outcome = await attempt(
    access.open(target.context).then((cluster) => consult(cluster, seen, setting)),
  );
  if (!(outcome instanceof ProvisoError)) return { ...seen, ...outcome };
  if (outcome.code !== 'forbidden') return { ...seen, dryRun: 'unavailable', note: outcome.message };
  // The identity that runs the dry-run later may have the rights that this one lacks.
  return access.basis === 'live' ? seen : { ...seen, dryRun: 'deferred', note: outcome.message };
}

type Outcome = Partial<Pick<Observation, 'dryRun' | 'note' | 'applied' | 'isReplaced'>>;

/** Fills in `seen` as it goes, so that what was read is kept when a later request fails. */
async function consult(cluster: Cluster, seen: Observation, setting: Setting): Promise<Outcome> {
  const { target, access } = setting;
  const resource = await cluster.resourceOf(seen.object);
  if (resource) seen.object = placed(seen.object, resource.namespaced, target.namespace);
  const { object } = seen;
  const live = await cluster.live(object);
  seen.live = live ?? null;
  if (live) seen.revisions = await cluster.revisions(live);
  if (access.basis !== 'dry-run') return {};

  if (!seen.after && (!live || !isPruned(target.controller, object))) return { dryRun: 'passed' };
  if (!resource)
    return rejection(
      object,
      setting,
      `the cluster does not serve ${quoted(`${object.apiVersion} ${object.kind}`)}`,
    );
  const { controller } = target;
  const apply = async (desired: KubeObject, over: KubeObject | undefined): Promise<ApiReply> =>
    cluster.request(
      await applyRequest(cluster, { resource, desired, previous: seen.before, live: over, controller }),
    );
  let reply = await (seen.after
    ? apply(object, live)
    : cluster.request({ method: 'DELETE', path: pathOf(resource, object) }));
  // What is recreated cannot be dry-run under its own name while the old one is there.
  const isReplaced =
    seen.after &&
    live &&
    (isHook(object) ||
      (reply.status === 422 &&
        isForced(controller, object) &&
        /immutable|Forbidden/.test(complaintOf(reply))));
  if (isReplaced)
    reply = await apply(
      withValue(object, ['metadata', 'name'], `${refOf(object).name.slice(0, 55)}-dry-run`),
      undefined,
    );
  if (reply.status < 300)
    return { dryRun: 'passed', applied: seen.after && asObject(reply.body, object), isReplaced };
  if (!isRejection(reply)) throw failureOf(reply);
  if (stringAt(reply.body, 'details', 'kind') === 'namespaces' && namespaceArrives(object, setting)) {
    return {
      dryRun: 'deferred',
      note: `it waits for Namespace ${quoted(refOf(object).namespace ?? '')}, which does not exist yet`,
    };
  }
  return rejection(object, setting, isSecret(object) ? secretComplaint(reply) : complaintOf(reply));
}

function rejection(object: KubeObject, { arriving }: Setting, complaint: string): Outcome {
  const defines = (crd: KubeObject): boolean =>
    `${stringAt(crd, 'spec', 'group')}/${stringAt(crd, 'spec', 'names', 'kind')}` === groupKindOf(object);
  if (hasStandIn(JSON.stringify(object))) {
    return {
      dryRun: 'deferred',
      note: `it has values that only the cluster knows, and with stand-ins for them the server says: ${complaint}`,
    };
  }
  const crd = arriving.find(defines);
  if (!crd) return { dryRun: 'rejected', note: complaint };
  return {
    dryRun: 'deferred',
    note: `it waits for CustomResourceDefinition ${quoted(refOf(crd).name)}, which this change applies`,
  };
}

function namespaceArrives(object: KubeObject, { target, arriving }: Setting): boolean {
  const { namespace } = refOf(object);
  if (namespace === target.namespace && syncOption(target.controller, object, 'CreateNamespace') === 'true')
    return true;
  return arriving.some((other) => groupKindOf(other) === '/Namespace' && refOf(other).name === namespace);
}

// A webhook may quote any part of a Secret, so only the names of the fields are kept.
function secretComplaint(reply: ApiReply): string {
  const fields = listAt(reply.body, 'details', 'causes').flatMap((cause) => stringAt(cause, 'field') ?? []);
  const about = fields.length > 0 ? ` about ${listed(fields.map(quoted))}` : '';
  return `${stringAt(reply.body, 'reason') ?? reply.status}${about} (the server's words are withheld for a Secret)`;
}
