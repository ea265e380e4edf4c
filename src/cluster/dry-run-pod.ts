import { isDeepStrictEqual } from 'node:util';
import { filterAsync } from '../util/filter-async.ts';
import { listAt, objectAt, stringAt } from '../util/json.ts';
import { describeObject, type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { hasStandIn } from '../kube/release.ts';
import { compareText, listed } from '../util/words.ts';
import { claimTemplatesOf, podTemplateOf, workloadKindOf } from '../kube/workload.ts';
import { asObject, type Cluster } from './cluster.ts';
import type { Setting } from './dry-run.ts';
import { complaintOf, failureOf, isRejection, lacksRights } from './status.ts';

const ENFORCED = 'pod-security.kubernetes.io/enforce';
const NAME_LABEL = 'kubernetes.io/metadata.name';

/** The server accepts a workload whose pods it would refuse, so one of those is tried too. */
export async function dryRunPod(
  cluster: Cluster,
  seen: ObjectEvidence,
  { arriving }: Setting,
): Promise<ObjectEvidence['pod']> {
  const workload = seen.applied ?? seen.object;
  const { namespace, name } = refOf(seen.object);
  const template = podTemplateOf(workload);
  const type = { apiVersion: 'v1', kind: 'Pod' };
  const resource = await cluster.resourceOf(type);
  if (!template || !resource || workloadKindOf(workload)?.sizedBy === 'itself') return undefined;
  const claims = claimTemplatesOf(workload);
  const volumes = [
    ...claims.map((claim) => ({ name: claim, persistentVolumeClaim: { claimName: `${claim}-${name}-0` } })),
    ...listAt(template, 'spec', 'volumes').filter(
      (volume) => !claims.includes(stringAt(volume, 'name') ?? ''),
    ),
  ];
  const metadata = {
    ...objectAt(template, 'metadata'),
    name: undefined,
    generateName: `${name.slice(0, 50)}-`,
    namespace,
  };
  const body = { ...type, metadata, spec: { ...objectAt(template, 'spec'), volumes } };
  const reply = await cluster.request({ method: 'POST', path: resource.collectionIn(namespace), body });
  if (lacksRights(reply)) return { outcome: 'deferred', note: failureOf(reply).message };
  if (reply.status >= 300 && !isRejection(reply)) throw failureOf(reply);

  const complaint = reply.status < 300 ? '' : complaintOf(reply).replace(/^pods "[^"]*" is forbidden: /, '');
  // Quota is checked last, and counts this pod on top of those that it would replace. The footprint works that out.
  const note = complaint.startsWith('exceeded quota') ? '' : complaint;
  const near = arriving.filter((other) => (refOf(other).namespace ?? namespace) === namespace);
  const bearing = await filterAsync(near, (other) => mayChangeAnswer(cluster, other, namespace, note));
  const awaited = bearing.map(refOf);
  if (awaited.length > 0)
    return {
      outcome: 'deferred',
      note: `its pods wait for ${listed(awaited.map(describeObject))}, which this change applies`,
    };
  if (note !== '') return { outcome: hasStandIn(JSON.stringify(template)) ? 'deferred' : 'rejected', note };
  return { outcome: 'passed', note, admitted: reply.status < 300 ? asObject(reply.body, type) : undefined };
}

/** New rules may refuse a pod that passes today. Anything else matters only if the refusal names it. */
async function mayChangeAnswer(
  cluster: Cluster,
  arriving: KubeObject,
  namespace: string | null,
  complaint: string,
): Promise<boolean> {
  const { kind, name } = refOf(arriving);
  if (kind !== 'Namespace' && kind !== 'LimitRange') {
    const word = kind === 'ResourceQuota' ? 'quota' : kind.toLowerCase();
    return complaint.toLowerCase().replaceAll(' ', '').includes(word) && complaint.includes(name);
  }
  if (kind === 'Namespace' && name !== namespace) return false;
  // Admission policies and webhooks select a namespace by any of its labels, and Pod Security by its own.
  const rulesOf = (object: KubeObject | undefined): unknown =>
    kind === 'LimitRange'
      ? object?.spec
      : Object.entries(objectAt(object?.metadata, 'labels') ?? {})
          .filter(([key]) => key.startsWith(ENFORCED) || (complaint !== '' && key !== NAME_LABEL))
          .toSorted(([a], [b]) => compareText(a, b));
  return !isDeepStrictEqual(rulesOf(arriving), rulesOf(await cluster.live(arriving)));
}
