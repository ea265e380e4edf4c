import { APPLICATIONS } from '../../../lab/argo/application.ts';
import { withFinalizer } from '../../support/gitops.ts';
import { application, yaml } from '../../support/manifests.ts';
import type { Scenario, State } from '../generate/scenario.ts';
import { sourceFiles } from './repository.ts';

const REFRESH = 'argocd.argoproj.io/refresh';

/** The real Argo CD. An Application that is to be removed has a parent, so that Argo CD deletes it too. */
export function argoCd({ api, watch }, scenario: Scenario, repo, isBlocked) {
  const { namespace, cascades, head } = scenario;
  const declare = (name, path, into, settings) =>
    application(
      name,
      { repoURL: repo.url, targetRevision: 'main', path },
      { destination: { server: api.credentials.server, namespace: into }, ...settings },
    );
  const own = (settings) => {
    const declared = declare(namespace, 'app', namespace, settings);
    return cascades && parent ? withFinalizer(declared) : declared;
  };
  const parent =
    !head.settings &&
    declare(`${namespace}-root`, 'argo', 'argocd', {
      syncPolicy: { automated: { prune: true, allowEmpty: true } },
    });
  const read = async (name) =>
    (await api.get(`${APPLICATIONS}?fieldSelector=metadata.name=${name}`)).items[0];
  let asked = 0;
  function refresh(name) {
    asked = Date.now();
    return api.patch(`${APPLICATIONS}/${name}`, {
      metadata: { annotations: { [REFRESH]: 'normal', asked: String(asked) } },
    });
  }

  /** Argo CD starts an automatic sync before it records the commit as compared, so no sync can come after this. */
  async function finish(name, commit) {
    let app;
    await watch.until(namespace, async () => {
      app = await read(name);
      if (!app) return 'there is no Application';
      if (isBlocked()) return undefined;
      if (app.operation) return `Argo CD is syncing (${app.status?.operationState?.message})`;
      if (app.metadata.annotations?.[REFRESH]) {
        // Argo CD can lose a request that comes during a comparison, and any edit makes it look again.
        if (Date.now() - asked > 10_000) await refresh(name);
        return 'Argo CD is comparing';
      }
      if (app.status?.sync?.revision === commit) return undefined;
      await refresh(name);
      return `Argo CD has not seen the commit (${app.status?.conditions?.[0]?.message})`;
    });
    const { operationState, conditions = [] } = app.status;
    const hasFailed =
      operationState?.syncResult?.revision === commit && /Failed|Error/.test(operationState.phase);
    return hasFailed
      ? operationState.message
      : conditions.find(({ type }) => type === 'ComparisonError')?.message;
  }

  return {
    files: (state: State) => ({
      ...sourceFiles(scenario, state.settings ? state : (scenario.pending ?? scenario.first)),
      'argo/app.yaml': `# The Application\n${state.settings ? yaml(own(state.settings)) : ''}`,
      ...(parent && { 'root.yaml': yaml(parent) }),
    }),
    /** Returns what Argo CD says if the sync fails. */
    async sync(state: State, commit, earlier?: State) {
      if (!earlier) await api.create(APPLICATIONS, parent || own(state.settings));
      const failure = parent && (await finish(parent.metadata.name, commit));
      if (state.settings) return failure || finish(namespace, commit);
      await watch.until(namespace, async () =>
        (await read(namespace)) ? 'the Application is still there' : undefined,
      );
      return failure;
    },
    /** First Argo CD compares the cluster with Git once more, as it does every three minutes. */
    async whileMeasured(commit, measure) {
      await refresh(namespace);
      await finish(namespace, commit);
      return measure();
    },
    async stop() {
      for (const name of parent ? [parent.metadata.name] : [namespace])
        await api.delete(`${APPLICATIONS}/${name}`);
    },
  };
}
