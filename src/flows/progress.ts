import type { Access } from '../cluster/access.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { stubOf, typeOf } from '../cluster/kinds.ts';
import { withoutValues } from '../cluster/status.ts';
import {
  controllerHealth,
  hasArrived,
  type Health,
  podsObserved,
  workloadHealth,
} from '../footprint/health.ts';
import { commitFrom } from '../git/mirror.ts';
import type { Remote } from '../git/remote.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { objectAt, stringAt } from '../model/json.ts';
import { describeObject } from '../model/object.ts';
import type { PredictedWorkload, Prediction, Progress } from '../model/outcome.ts';
import { redact } from '../model/redact.ts';
import { type Controller, describeController, type Target } from '../model/target.ts';
import { clipped, distinct } from '../model/words.ts';
import { type Base, clusterAmbiguity } from './base.ts';

const WORST_FIRST: Health['state'][] = ['failed', 'not-applied', 'rolling-out', 'healthy'];

type Seen = Health & { workload?: Progress['workloads'][number] };

/** One look at what became of a merge. `merged` is the merge commit, which says who applies each target. */
export async function progressOf(
  merged: Base,
  remote: Remote,
  prediction: Prediction,
  access: Access,
): Promise<Progress> {
  const all = await merged.layout.targets();
  const names = distinct(
    [...prediction.targets, ...prediction.workloads.map(({ target }) => ({ name: target }))].map(
      ({ name }) => name,
    ),
  );
  const look = async (name: string): Promise<Seen[]> => {
    const target = all.find((one) => one.name === name);
    const ambiguity =
      access.basis === 'git' ? 'no cluster can be read' : target && clusterAmbiguity(target, all);
    if (access.basis === 'git' || ambiguity) throw new ProvisoError('unavailable', ambiguity ?? '');
    return lookAt(await access.open(target?.context ?? null), merged, remote, prediction, name, target);
  };
  const results = await attempt(Promise.all(names.map(look)));
  if (results instanceof ProvisoError)
    return {
      state: 'unavailable',
      causes: [`The cluster could not be read: ${results.message}.`],
      appliedAt: null,
      workloads: [],
    };
  const seen = results.flat().toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));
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
    workloads: results.flat().flatMap(({ workload }) => workload ?? []),
  };
}

async function lookAt(
  cluster: Cluster,
  merged: Base,
  remote: Remote,
  prediction: Prediction,
  name: string,
  target: Target | undefined,
): Promise<Seen[]> {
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
  const controllers = await Promise.all(
    (await controllersOf(merged, prediction, target)).map(async (controller) => {
      const live = await cluster.live(stubOf(controller.kind, controller.namespace, controller.name));
      // A controller that runs in another cluster cannot be asked, and then the workloads must tell.
      return live ? [await controllerHealth(live, describeController(controller), includes)] : [];
    }),
  );
  const verdicts = controllers.flat();
  if (verdicts.some(({ state }) => state !== 'healthy')) return verdicts;
  const own = prediction.workloads.filter((workload) => workload.target === name);
  if (verdicts.length === 0 && !own.some(({ from, to, images }) => from !== to || images.length > 0)) {
    throw new ProvisoError(
      'unavailable',
      `no controller of target \`${name}\` is in it, and no count or image shows the change`,
    );
  }
  return [
    ...verdicts,
    ...(await Promise.all(own.map((workload) => lookAtWorkload(cluster, workload, prediction, hasMovedOn)))),
  ];
}

async function controllersOf(
  { layout }: Base,
  prediction: Prediction,
  target: Target | undefined,
): Promise<Controller[]> {
  if (!target) return [];
  const releases = new Set(
    prediction.targets.filter(({ name }) => name === target.name).map(({ release }) => release),
  );
  const parts = releases.values().some(Boolean) ? await layout.parts(target) : [];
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
    ...parts.flatMap(({ ref, target: { controller } }) =>
      ref.release !== undefined && controller && releases.has(controller.name) ? [controller] : [],
    ),
  ];
}

async function lookAtWorkload(
  cluster: Cluster,
  predicted: PredictedWorkload,
  { mergedAt }: Prediction,
  hasMovedOn: boolean,
): Promise<Seen> {
  const { kind, namespace, name, affected } = predicted;
  const live = await cluster.live(stubOf(kind, namespace, name));
  if (!hasMovedOn && !hasArrived(predicted, live))
    return { state: 'not-applied', cause: `${describeObject(predicted)} has not changed yet.` };
  const labels = objectAt(live, 'spec', 'selector', 'matchLabels');
  const listed = labels ? await cluster.list(typeOf('Pod'), namespace, labels) : [];
  const isOwn = ({ metadata }: (typeof listed)[number]): boolean =>
    metadata.deletionTimestamp === undefined &&
    (stringAt(metadata, 'ownerReferences', 0, 'name') ?? '')
      .replace(/-[a-z\d]{5,10}$/, '')
      .startsWith(name.replace(/-[a-z\d]{5,10}$/, ''));
  const pods = listed.filter(isOwn);
  const newPods = pods.filter(
    ({ metadata }) => Date.parse(stringAt(metadata, 'creationTimestamp') ?? '') >= Date.parse(mergedAt),
  );
  const observed = kind === 'CronJob' ? 0 : podsObserved(predicted, pods, newPods);
  return {
    ...workloadHealth(predicted, live, newPods),
    workload: { namespace, name, predicted: affected, observed },
  };
}
