import { check } from '../../support/engine.ts';
import { REPOSITORY_URL } from '../../support/layouts.ts';
import type { Scenario, State } from '../generate/scenario.ts';
import { argoCd } from './argocd.ts';
import { holdAutoscalers } from './autoscalers.ts';
import { helmAsFlux } from './helm.ts';
import { repositoryFor } from './repository.ts';
import { allOf, collectionOf } from './snapshot.ts';
import { witnessOf } from './witness.ts';
import { provideVolumes } from './world.ts';

/** Deploys a scenario, has Proviso measure its change as the CI identity, merges it, and records what happens. */
export async function play(world, scenario: Scenario) {
  const { api, watch } = world;
  const { namespace, first, drifts, pending, head } = scenario;
  const witness = witnessOf(world, namespace);
  provideVolumes(world, namespace);
  await api.create('/api/v1/namespaces', { metadata: { name: namespace } });
  const account = `/api/v1/namespaces/${namespace}/serviceaccounts/default`;
  await watch.until(namespace, async () => ((await api.succeeds(account)) ? undefined : 'no ServiceAccount'));

  const repo = repositoryFor(world.dir, scenario);
  const controller = (scenario.controller === 'argocd' ? argoCd : helmAsFlux)(
    world,
    scenario,
    repo,
    witness.isBlocked,
  );
  async function deploy(state: State, commit: string, earlier?: State) {
    await holdAutoscalers(api, namespace, true);
    await repo.merge(commit);
    const failure = await controller.sync(state, commit, earlier);
    const synced = await witness.atRest('HorizontalPodAutoscaler');
    await holdAutoscalers(api, namespace, false);
    const isAutoscaled = allOf(synced, 'HorizontalPodAutoscaler').length > 0;
    return { failure, synced, after: isAutoscaled ? await witness.atRest() : synced };
  }

  try {
    const deployed = repo.commit(controller.files(first));
    const installed = await deploy(first, deployed);
    if (installed.failure) throw new Error(`The application could not be deployed: ${installed.failure}`);
    for (const { object, result: patch } of drifts) {
      const path = `${collectionOf(object.kind, namespace)}/${object.metadata.name}`;
      await (patch ? api.edit(path, patch) : api.delete(path, { propagationPolicy: 'Background' }));
    }
    let before = drifts.length > 0 ? await witness.atRest() : installed.after;

    const base = pending && repo.commit(controller.files(pending));
    const report = await controller.whileMeasured(deployed, () =>
      check(repo, controller.files(head), {
        kubeconfig: world.kubeconfigs.ci,
        urls: [scenario.controller === 'argocd' ? repo.url : REPOSITORY_URL],
      }),
    );
    if (base) before = (await deploy(pending, base, first)).after;

    const record = witness.startRecord();
    const merged = await deploy(head, report.head, pending ?? first);
    return { facts: report.facts, observed: { ...record, before, ...merged } };
  } finally {
    watch.events.removeAllListeners(namespace);
    // Deleting a namespace costs more than a scenario. Only what stays busy is removed.
    await Promise.allSettled([
      controller.stop(),
      api.delete(collectionOf('HorizontalPodAutoscaler', namespace)),
    ]);
  }
}
