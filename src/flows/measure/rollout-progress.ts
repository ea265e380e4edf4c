import type { Access } from '../../cluster/access.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { stubOf, typeOf } from '../../cluster/kinds.ts';
import { withoutValues } from '../../cluster/status.ts';
import {
  controllerHealth,
  hasArrived,
  type Health,
  ownPods,
  podsCounted,
  podsObserved,
  showsArrival,
  type LiveWorkload,
  workloadHealth,
} from '../../footprint/health.ts';
import { commitFrom } from '../../git/mirror.ts';
import type { Remote } from '../../git/remote.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { objectAt } from '../../util/json.ts';
import { describeObject } from '../../kube/object.ts';
import type { PredictedWorkload, Prediction, Progress } from '../../model/outcome.ts';
import { redact } from '../../redact/redact.ts';
import { type Controller, describeController, type Target } from '../../model/target.ts';
import { clipped, distinct, quoted } from '../../util/words.ts';
import { workloadKindOf } from '../../kube/workload.ts';
import { type Base, clusterAmbiguity, layoutOf } from '../base.ts';

const WORST_FIRST: Health['state'][] = ['failed', 'not-applied', 'rolling-out', 'healthy'];
const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
// How far this clock may be ahead of the cluster's.
const CLOCK_SKEW_MILLISECONDS = 2000;

interface Look {
  verdicts: Health[];
  workloads: Progress['workloads'];
}

/** One look at what became of a merge. `merged` is the merge commit, which says who applies each target. */
export async function progressOf(
  merged: Base,
  remote: Remote,
  prediction: Prediction,
  access: Access,
): Promise<Progress> {
  const names = distinct(
    [...prediction.targets, ...prediction.workloads.map(({ target }) => ({ name: target }))].map(
      ({ name }) => name,
    ),
  );
  const look = async (name: string): Promise<Look> => {
    if (access.basis === 'git') throw new ProvisoError('unavailable', 'no cluster can be read');
    const target = await targetNamed(merged, name);
    return lookAt(await access.open(target.context), merged, remote, prediction, target);
  };
  const results = await attempt(Promise.all(names.map(look)));
  if (results instanceof ProvisoError)
    return {
      state: 'unavailable',
      causes: [`The cluster could not be read: ${results.message}.`],
      appliedAt: null,
      workloads: [],
    };
  const seen = results
    .flatMap(({ verdicts }) => verdicts)
    .toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));
  const appliedAt = distinct(
    seen.flatMap((one) =>
      Date.parse(one.appliedAt ?? '') ? new Date(one.appliedAt ?? '').toISOString() : [],
    ),
  ).at(-1);
  return {
    state: seen[0]?.state ?? 'healthy',
    causes: seen.flatMap(({ cause, state }) =>
      cause && state !== 'healthy' ? clipped(redact(withoutValues(cause)), 600) : [],
    ),
    appliedAt: appliedAt ?? null,
    workloads: results.flatMap(({ workloads }) => workloads),
  };
}

/** A target that the merge removed is looked for in the cluster where it was. */
async function targetNamed(merged: Base, name: string): Promise<Target> {
  let all = await merged.layout.targets();
  const isRemoved = !all.some((one) => one.name === name);
  const parent = isRemoved && (await merged.repository.findCommit(`${merged.commit.sha}^`));
  if (parent) all = await (await layoutOf(merged, parent.tree)).layout.targets();
  const target = all.find((one) => one.name === name);
  if (!target) throw new ProvisoError('unavailable', `the merge has no target ${quoted(name)}`);
  const ambiguity = clusterAmbiguity(target, all);
  if (ambiguity) throw new ProvisoError('unavailable', ambiguity);
  return isRemoved ? { ...target, controller: null, recipes: [] } : target;
}

async function lookAt(
  cluster: Cluster,
  merged: Base,
  remote: Remote,
  prediction: Prediction,
  target: Target,
): Promise<Look> {
  let hasMovedOn = false;
  const includes = async (revision: string | undefined): Promise<boolean> => {
    if (revision === prediction.commit || !/^[\da-f]{40}$/.test(revision ?? ''))
      return revision === prediction.commit;
    const commit = await attempt(commitFrom(merged.repository, remote, revision ?? ''));
    const isLater =
      !(commit instanceof ProvisoError) && (await merged.repository.isAncestor(merged.commit, commit));
    hasMovedOn ||= isLater;
    return isLater;
  };
  const verdicts: Health[] = [];
  for (const controller of await controllersOf(merged, prediction, target)) {
    // Until its parent has applied the merge, a HelmRelease speaks of what came before.
    if (verdicts[0] && verdicts[0].state !== 'healthy') break;
    const live = await cluster.live(stubOf(controller.kind, controller.namespace, controller.name));
    // A controller that runs in another cluster cannot be asked, and then the workloads must tell.
    if (live)
      verdicts.push(
        await controllerHealth(live, describeController(controller), prediction.mergedAt, includes),
      );
  }
  const own = prediction.workloads.filter((workload) => workload.target === target.name);
  if (verdicts.length === 0 && !own.some(showsArrival)) {
    throw new ProvisoError(
      'unavailable',
      `no controller of target ${quoted(target.name)} is in it, and no workload shows the change`,
    );
  }
  const isApplied = verdicts.every(({ state }) => state === 'healthy');
  const isWaiting = verdicts.length === 0 || verdicts.some(({ state }) => state === 'not-applied');
  const looks = await Promise.all(
    own.map((workload) => lookAtWorkload(cluster, workload, { hasMovedOn, isWaiting })),
  );
  return {
    verdicts: [...verdicts, ...(isApplied ? looks.map(({ health }) => health) : [])],
    workloads: looks.map(({ workload }) => workload),
  };
}

async function controllersOf(
  { layout }: Base,
  prediction: Prediction,
  target: Target,
): Promise<Controller[]> {
  const releases = new Set(
    prediction.targets.filter(({ name }) => name === target.name).map(({ release }) => release),
  );
  const units =
    releases.values().some(Boolean) && target.recipes.length > 0 ? await layout.units(target) : [];
  // An Application with no source here never names a commit of ours.
  const own =
    target.controller &&
    target.recipes.some(
      (recipe) => recipe.path !== null || (recipe.kind === 'folder' && recipe.refs.length > 0),
    )
      ? [target.controller]
      : [];
  return [
    ...own,
    ...units.flatMap(({ ref, target: { controller } }) =>
      ref.release !== undefined && controller && releases.has(controller.name) ? [controller] : [],
    ),
  ];
}

async function lookAtWorkload(
  cluster: Cluster,
  predicted: PredictedWorkload,
  { hasMovedOn, isWaiting }: { hasMovedOn: boolean; isWaiting: boolean },
): Promise<{ health: Health; workload: Progress['workloads'][number] }> {
  const { target, kind, namespace, name, affected, start } = predicted;
  const at = new Date(Math.max(Date.now() - CLOCK_SKEW_MILLISECONDS, Date.parse(start.at))).toISOString();
  const seen = await sightingOf(cluster, predicted);
  const workload = { target, kind, namespace, name, predicted: affected, start };
  // A Job that has run may have been cleared away.
  if (hasArrived(predicted, seen, hasMovedOn) || (kind === 'Job' && !seen.live && !isWaiting))
    return {
      health: workloadHealth(predicted, seen),
      workload: { ...workload, observed: podsObserved(predicted, seen) },
    };
  const pods = podsCounted(seen.live) ?? start.pods;
  return {
    health: { state: 'not-applied', cause: `${describeObject(predicted)} does not show the change.` },
    workload: { ...workload, observed: null, start: isWaiting ? { pods, at } : start },
  };
}

async function sightingOf(
  cluster: Cluster,
  { kind, namespace, name }: PredictedWorkload,
): Promise<LiveWorkload> {
  const live = await cluster.live({
    ...stubOf(kind, namespace, name),
    ...(kind === 'ReplicaSet' && REPLICA_SET),
  });
  if (!live || kind === 'CronJob') return { live, pods: [], revision: undefined };
  if (kind === 'Pod') return { live, pods: [live], revision: undefined };
  // The labels only shorten the lists.
  const labels = objectAt(live, 'spec', 'selector', 'matchLabels');
  const [pods, replicaSets, [revision]] = await Promise.all([
    cluster.list(typeOf('Pod'), namespace, labels),
    workloadKindOf(live)?.history === 'ReplicaSet' ? cluster.list(REPLICA_SET, namespace, labels) : [],
    cluster.revisions(live),
  ]);
  return { live, pods: ownPods(live, replicaSets, pods), revision };
}
