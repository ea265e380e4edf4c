import type { Access } from '../../cluster/access.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { LOOKED_AT_BY_ADMISSION } from '../../cluster/dry-run.ts';
import { stubOf, typeOf } from '../../cluster/kinds.ts';
import { changesValuesOnly } from '../../kube/values-only.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { numberAt } from '../../util/json.ts';
import { identityOf, type KubeObject, refOf } from '../../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../../model/observation.ts';
import { deletesItsObjects, prunesByItself, syncsByItself } from '../../kube/sync-options.ts';
import type { Target } from '../../model/target.ts';
import { containersOf, podTemplateOf } from '../../kube/workload.ts';
import type { Difference, UnitChange } from '../../render/reach.ts';
import { clusterAmbiguity } from '../base.ts';
import { dryRunObject } from './dry-run-object.ts';
import { relatedObjectsOf } from './related-objects.ts';

/** Every changed object as its cluster sees it, with what surrounds it there. */
export async function dryRunChanges(
  changes: UnitChange[],
  targets: Target[],
  access: Access,
): Promise<TargetChanges[]> {
  const valueSources = changes.flatMap(({ either }) => either.source.valueSources);
  const rendered = changes.flatMap((change) =>
    change.difference instanceof ProvisoError || change.difference.objects.length === 0
      ? []
      : [{ target: asItWillAct(change), isRemoved: !change.after, difference: change.difference }],
  );
  const secrets = changes.flatMap(({ difference }) =>
    difference instanceof ProvisoError
      ? []
      : [...difference.before.secretValues(), ...difference.after.secretValues()],
  );

  const byCluster = Map.groupBy(rendered, ({ target }) =>
    clusterAmbiguity(target, targets) ? `? ${target.destination}` : target.context,
  );
  const observed = [...byCluster.values()].map(async (parts) => {
    const arriving = parts.flatMap(({ difference }) =>
      difference.objects.flatMap(({ after }) =>
        after && LOOKED_AT_BY_ADMISSION.has(after.kind) ? [after] : [],
      ),
    );
    const cluster = parts[0] && (await clusterOf(parts[0].target, targets, access));
    const seen = await Promise.all(
      parts.map(async ({ target: declared, isRemoved, difference }) => {
        const reach = { access, target: declared, arriving, ambiguity: clusterAmbiguity(declared, targets) };
        const [target, drifted, ...observations] = await Promise.all([
          withLiveController(declared, isRemoved, cluster),
          driftedBeside(declared, difference, cluster),
          ...difference.objects.map(async (change) => ({
            ...(await dryRunObject(change, reach)),
            isValuesOnly: changesValuesOnly(change, valueSources),
          })),
        ]);
        return { target, drifted, observations, rendering: difference.after };
      }),
    );
    const isDown = seen.some(({ observations }) =>
      observations.some(({ dryRun }) => dryRun === 'unavailable'),
    );
    const related = await relatedObjectsOf(seen, isDown ? undefined : cluster);
    return seen.map(({ target, drifted, observations }) => ({
      target,
      drifted,
      observations,
      secrets,
      related,
    }));
  });
  return (await Promise.all(observed)).flat();
}

/** A failure to open it is reported with each object that it hides. */
async function clusterOf(target: Target, targets: Target[], access: Access): Promise<Cluster | undefined> {
  const cluster =
    access.basis === 'git' || clusterAmbiguity(target, targets)
      ? undefined
      : await attempt(access.open(target.context));
  return cluster instanceof ProvisoError ? undefined : cluster;
}

/** Whether a removed target's objects go too is decided by how its declaration is deleted, not by `prune`. */
function asItWillAct({ either: { target, ref }, after }: UnitChange): Target {
  const { controller, declaration } = target;
  if (after || ref.release !== undefined || !controller || !declaration) return target;
  const isGenerated = declaration.variables.length > 0;
  return {
    ...target,
    controller: { ...controller, prune: isGenerated || deletesItsObjects(declaration.object) },
  };
}

/** Syncing is often paused in the cluster, during an incident, and not in Git. */
async function withLiveController(
  target: Target,
  isRemoved: boolean,
  cluster: Cluster | undefined,
): Promise<Target> {
  const { controller } = target;
  const live =
    controller &&
    cluster &&
    (await attempt(cluster.live(stubOf(controller.kind, controller.namespace, controller.name))));
  if (!controller || !live || live instanceof ProvisoError) return target;
  return {
    ...target,
    controller: {
      ...controller,
      // Which of the two settings holds at the merge is not known, so the one that deletes counts.
      prune: controller.prune || (isRemoved ? deletesItsObjects(live) : prunesByItself(live)),
      automatic: syncsByItself(live) && (controller.kind !== 'HelmRelease' || controller.automatic),
    },
  };
}

/** Argo CD applies its whole application at a sync, so a merge also resets what was scaled or patched by hand beside it. */
async function driftedBeside(
  { controller }: Target,
  { after, objects }: Difference,
  cluster: Cluster | undefined,
): Promise<ObjectEvidence[]> {
  if (controller?.kind !== 'Application' || !cluster) return [];
  const changed = new Set(objects.map(({ object }) => identityOf(object)));
  const inGit = after
    .mentioning(/\bkind"?: *"?(?:Deployment|StatefulSet)\b/)
    .filter((object) => /^(?:Deployment|StatefulSet)$/.test(object.kind) && !changed.has(identityOf(object)));
  const images = (object: KubeObject): string =>
    containersOf(podTemplateOf(object))
      .map(({ image }) => image)
      .join();
  const groups = [
    ...Map.groupBy(inGit, (object) => `${object.kind}/${refOf(object).namespace}`).values(),
  ].map(async (group) => {
    const [first] = group;
    const lives = first ? await attempt(cluster.list(typeOf(first.kind), refOf(first).namespace)) : [];
    const byName = new Map(
      (lives instanceof ProvisoError ? [] : lives).map((live) => [refOf(live).name, live]),
    );
    return group.flatMap((object): ObjectEvidence[] => {
      const live = byName.get(refOf(object).name);
      const count = numberAt(live, 'spec', 'replicas');
      const differs =
        live &&
        ((numberAt(object, 'spec', 'replicas') ?? count) !== count || images(object) !== images(live));
      return differs
        ? [{ object, before: object, after: object, live, revisions: [], dryRun: 'not-run', note: null }]
        : [];
    });
  });
  return (await Promise.all(groups)).flat();
}
