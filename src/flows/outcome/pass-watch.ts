import type { Access } from '../../cluster/access.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { stubOf } from '../../cluster/kinds.ts';
import { countOf } from '../../footprint/workload-size.ts';
import { writesSince } from '../../kube/conditions.ts';
import { objectKeyOf } from '../../kube/fact-keys.ts';
import { annotationOf, type ObjectRef } from '../../kube/object.ts';
import { ROLLING_KINDS } from '../../kube/workload.ts';
import { mostPodsAffected, podsAffected } from '../../model/fact-queries.ts';
import type { Facts, WorkloadFact } from '../../model/facts.ts';
import type { PassWatch } from '../../model/pass.ts';
import type { Target } from '../../model/target.ts';
import { jsonDigest } from '../../util/digest.ts';
import { listAt, numberAt, stringAt } from '../../util/json.ts';
import { clusterAmbiguity } from '../base.ts';

type Watched = PassWatch['targets'][number]['workloads'][number];

/** What to look at while a pass waits for its merge. `targets` are those of the base, so a new one has nothing to watch. */
export function passWatchOf(facts: Facts, targets: readonly Target[]): PassWatch {
  const unmoved = facts.objects.filter(
    ({ kind, action }) => ROLLING_KINDS.includes(kind) && action !== 'create',
  );
  const all = new Map([
    ...unmoved.map((one) => [objectKeyOf(one), { target: one.target, watched: unmeasured(one) }] as const),
    ...facts.workloads
      .filter(({ kind }) => ROLLING_KINDS.includes(kind))
      .map((one) => [objectKeyOf(one), { target: one.target, watched: watchedOf(one, facts) }] as const),
  ]);
  const byTarget = Map.groupBy(all.values(), ({ target }) => target);
  const reached = new Set(facts.targets.map(({ name }) => name));
  return {
    since: facts.measuredAt,
    targets: targets
      .filter((target) => reached.has(target.name) && !clusterAmbiguity(target, targets))
      .map(({ name, context, controller }) => ({
        context,
        application:
          controller?.kind === 'Application'
            ? { kind: controller.kind, namespace: controller.namespace, name: controller.name }
            : null,
        workloads: (byTarget.get(name) ?? []).map(({ watched }) => watched),
      })),
  };
}

function unmeasured({ kind, namespace, name }: ObjectRef): Watched {
  return { kind, namespace, name, replicas: null, revision: null, ready: null };
}

function watchedOf(workload: WorkloadFact, { goesBack }: Facts): Watched {
  const { replicas, revision, health, templateChanges } = workload;
  const most = mostPodsAffected(workload);
  // In a rollout, each pod that an autoscaler adds is one more to replace, and each that it removes is one less.
  const room = most !== undefined && templateChanges ? most - podsAffected(workload) : undefined;
  const from = replicas.from ?? undefined;
  return {
    ...unmeasured(workload),
    replicas:
      from === undefined
        ? null
        : { least: room === undefined ? from : Math.min(from, 2), most: from + (room ?? 0) },
    revision: revision.from,
    ready: health?.affectedDown && (goesBack || replicas.to === 1) ? health.ready : null,
  };
}

/** A digest of how the cluster now differs from what a pass rests on, or undefined if it does not. */
export async function liveDifferences(
  { since, targets }: PassWatch,
  access: Access,
): Promise<string | undefined> {
  if (access.basis === 'git') return undefined;
  const perTarget = targets.map(async ({ context, application, workloads }) => {
    const cluster = await access.open(context);
    return Promise.all([
      application ? outOfSync(cluster, application) : [],
      ...workloads.map((workload) => differencesOf(cluster, workload, since)),
    ]);
  });
  const differences = (await Promise.all(perTarget)).flat(2);
  return differences.length > 0 ? jsonDigest(differences) : undefined;
}

async function outOfSync(cluster: Cluster, { kind, namespace, name }: ObjectRef): Promise<string[]> {
  const resources = listAt(await cluster.live(stubOf(kind, namespace, name)), 'status', 'resources');
  return resources
    .filter((resource) => stringAt(resource, 'status') === 'OutOfSync')
    .map((resource) => ['kind', 'namespace', 'name'].map((key) => stringAt(resource, key)).join());
}

async function differencesOf(cluster: Cluster, watched: Watched, since: string): Promise<string[]> {
  const { kind, namespace, name, replicas, revision, ready } = watched;
  const live = await cluster.live(stubOf(kind, namespace, name));
  const size = countOf(live) ?? numberAt(live, 'status', 'desiredNumberScheduled') ?? 0;
  const liveRevision = Number(live && annotationOf(live, 'deployment.kubernetes.io/revision'));
  const liveReady = numberAt(live, 'status', 'readyReplicas') ?? numberAt(live, 'status', 'numberReady') ?? 0;
  return [
    ...(replicas && (size < replicas.least || size > replicas.most) ? [`${size} replicas`] : []),
    ...(revision !== null && liveRevision > revision ? [`revision ${liveRevision}`] : []),
    ...(ready !== null && liveReady > ready ? [`${liveReady} ready`] : []),
    ...(live ? writesSince(live, since).map(({ manager, time }) => `${manager} ${time}`) : []),
  ].map((difference) => `${kind} ${namespace}/${name}: ${difference}`);
}
