import type { Cluster } from '../../cluster/cluster.ts';
import { stubOf, typeOf } from '../../cluster/kinds.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { objectAt, stringAt } from '../../util/json.ts';
import { type KubeObject, type ObjectRef, refOf } from '../../kube/object.ts';
import type { ObjectEvidence } from '../../model/observation.ts';
import { isReferable, referencesOf } from '../../kube/references.ts';
import { isPruned } from '../../kube/sync-options.ts';
import type { Target } from '../../model/target.ts';
import { quoted } from '../../util/words.ts';
import { claimTemplatesOf, podTemplateOf } from '../../kube/workload.ts';
import {
  AUTOSCALER_KIND_NAMES,
  ObjectSet,
  WORKLOAD_KIND_NAMES,
  type RelatedObjects,
} from '../../kube/related-objects.ts';
import type { Rendering } from '../../render/rendering.ts';

/** One rendering after the change, and what changed in it. */
export interface Changed {
  target: Target;
  rendering: Rendering;
  observations: ObjectEvidence[];
}

const ROUTES = ['Ingress', 'HTTPRoute'];
const AROUND_PODS = [
  'Service',
  ...ROUTES,
  'NetworkPolicy',
  'PodDisruptionBudget',
  'ResourceQuota',
  'LimitRange',
  ...AUTOSCALER_KIND_NAMES,
];

/** What surrounds the changed objects of one cluster. Only kinds that can bear on them are read. */
export async function relatedObjectsOf(
  parts: readonly Changed[],
  cluster: Cluster | undefined,
): Promise<RelatedObjects> {
  const observations = parts.flatMap((part) => part.observations);
  const inGit = parts.flatMap(relatedInGit);
  const { found, absent, unread } = cluster
    ? await readAround(cluster, observations)
    : { found: [], absent: new Set<string>(), unread: [] };
  // Of an object that does not change, the live one says more.
  const [before, after] = [new ObjectSet([...inGit, ...found]), new ObjectSet([...inGit, ...found])];
  for (const { target, observations: changes } of parts) {
    for (const seen of changes) {
      const present = seen.live === undefined ? seen.before : seen.live;
      if (present) before.add(present);
      else before.delete(seen.object);
      if (seen.after) after.add({ ...(seen.applied ?? seen.object), status: seen.live?.status });
      else if (isPruned(target.controller, seen.object)) after.delete(seen.object);
    }
  }
  return { before, after, absent, unread };
}

/** Objects that mention a changed one's name or pod labels, and then those that mention theirs. */
function relatedInGit({ rendering, observations }: Changed): KubeObject[] {
  const termsOf = (object: KubeObject): string[] => [
    refOf(object).name,
    ...Object.values({
      ...objectAt(podTemplateOf(object), 'metadata', 'labels'),
      ...(object.kind === 'Service' && objectAt(object, 'spec', 'selector')),
    }).filter((value) => typeof value === 'string'),
    ...referencesOf(object).map(({ name }) => name),
    stringAt(object, 'spec', 'scaleTargetRef', 'name') ?? '',
  ];
  const mentioning = (terms: string[]): KubeObject[] => {
    const words = new Set(terms.filter(Boolean));
    return words.size === 0 ? [] : rendering.mentioningWords(words);
  };
  const changed = observations.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const near = mentioning([
    ...changed.flatMap(termsOf),
    ...(changed.length > 0 ? ['NetworkPolicy', 'PodDisruptionBudget', 'ResourceQuota', 'LimitRange'] : []),
  ]);
  return [
    ...near,
    ...mentioning(near.filter(({ kind }) => kind === 'Service').map((service) => refOf(service).name)),
  ];
}

async function readAround(
  cluster: Cluster,
  observations: readonly ObjectEvidence[],
): Promise<Pick<RelatedObjects, 'absent' | 'unread'> & { found: KubeObject[] }> {
  const [found, absent, unread] = [new Set<KubeObject>(), new Set<string>(), new Set<string>()];
  const once = new Set<string>();
  async function list(kind: string, namespace: string | null): Promise<void> {
    if (once.size === once.add(`${kind}/${namespace}`).size) return;
    const objects = await attempt(cluster.list(typeOf(kind), namespace));
    if (objects instanceof ProvisoError)
      unread.add(`${kind} objects in ${quoted(namespace ?? 'the cluster')}`);
    else for (const object of objects) found.add(object);
  }
  async function get({ kind, namespace, name }: ObjectRef): Promise<void> {
    const key = `${kind}/${namespace}/${name}`;
    if (once.size === once.add(key).size) return;
    const object = await attempt(cluster.live(stubOf(kind, namespace, name)));
    if (object === undefined) absent.add(key);
    else if (!(object instanceof ProvisoError)) found.add(object);
  }
  const volumeOf = (claim: KubeObject): Promise<void>[] => {
    const name = claim.kind === 'PersistentVolumeClaim' ? stringAt(claim, 'spec', 'volumeName') : undefined;
    return name === undefined ? [] : [get({ kind: 'PersistentVolume', namespace: null, name })];
  };
  const reads = observations.flatMap(({ object, after, live, contents }) => {
    const { namespace } = refOf(object);
    return [
      ...kindsAround(object).map((kind) => list(kind, namespace)),
      ...referencesOf(after).map(({ kind, name }) => get({ kind, namespace, name })),
      ...[live ?? [], contents ?? []].flat().flatMap(volumeOf),
    ];
  });
  await Promise.all(reads);
  return { found: [...found], absent, unread: [...unread].toSorted() };
}

function kindsAround(object: KubeObject): string[] {
  if (claimTemplatesOf(object).length > 0) return [...AROUND_PODS, 'PersistentVolumeClaim'];
  if (podTemplateOf(object)) return AROUND_PODS;
  if (isReferable(object) || AUTOSCALER_KIND_NAMES.includes(object.kind))
    return [...WORKLOAD_KIND_NAMES, ...AROUND_PODS];
  return ['ResourceQuota', ...(object.kind === 'Service' ? [...WORKLOAD_KIND_NAMES, ...ROUTES] : [])];
}
