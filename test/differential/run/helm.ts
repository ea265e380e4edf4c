import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryCommand } from '../../../lab/process/command.ts';
import { LAZY_GO } from '../../../lab/short-lived.ts';
import { fluxRoot } from '../../support/gitops.ts';
import { chartInGit, helmRelease } from '../../support/layouts.ts';
import { yaml } from '../../support/manifests.ts';
import { isHook } from '../generate/application.ts';
import type { Scenario, State } from '../generate/scenario.ts';
import { sourceFiles } from './repository.ts';
import { collectionOf, snapshotOf } from './snapshot.ts';

const NAME = 'shop';

/** The real Helm, with the options that helm-controller's `internal/action` gives it. */
export function helmAsFlux({ api, dir, kubeconfigs, watch }, scenario: Scenario, _repo, isBlocked) {
  const { namespace } = scenario;
  const chart = join(dir, 'charts', namespace);
  const releases = `/apis/helm.toolkit.fluxcd.io/v2/namespaces/${namespace}/helmreleases`;
  const declared = (settings) => helmRelease(NAME, { ...chartInGit('app'), ...settings }, namespace);
  const nameIn = ({ settings }: State) => settings?.releaseName ?? NAME;
  const hooks = (action) => (action?.disableHooks ? ['--no-hooks'] : []);

  async function helm(...args) {
    // Helm would wait for a rollout that is refused its pods until its timeout.
    const blocked = new AbortController();
    const giveUp = () => isBlocked() && blocked.abort();
    watch.events.on(namespace, giveUp);
    const { status, output } = await tryCommand(
      'helm',
      [...args, `--namespace=${namespace}`, '--wait=watcher'],
      {
        dir,
        env: { ...LAZY_GO, KUBECONFIG: kubeconfigs.admin },
        signal: blocked.signal,
      },
    ).finally(() => watch.events.off(namespace, giveUp));
    return status === 0 || blocked.signal.aborted ? undefined : output;
  }

  /** Flux's post-renderer adds these labels to all but hooks. */
  function writeChart(state: State) {
    const origin = { 'helm.toolkit.fluxcd.io/name': NAME, 'helm.toolkit.fluxcd.io/namespace': namespace };
    const objects = state.objects.map((one) =>
      isHook(one)
        ? one
        : { ...one, metadata: { ...one.metadata, labels: { ...one.metadata.labels, ...origin } } },
    );
    for (const [path, text] of Object.entries(sourceFiles(scenario, { ...state, objects }))) {
      mkdirSync(dirname(join(chart, path)), { recursive: true });
      writeFileSync(join(chart, path), text);
    }
    return join(chart, 'app');
  }

  async function renameManager(from, to) {
    for (const { kind, metadata } of (await snapshotOf(api, namespace)).values()) {
      if (!metadata.managedFields?.some(({ manager }) => manager === from)) continue;
      const managedFields = metadata.managedFields.map((one) =>
        one.manager === from ? { ...one, manager: to } : one,
      );
      await api.patch(`${collectionOf(kind, namespace)}/${metadata.name}`, { metadata: { managedFields } });
    }
  }

  return {
    files: (state: State) => ({
      ...fluxRoot(),
      ...sourceFiles(scenario, state.settings ? state : scenario.first),
      'apps/release.yaml': `# The release\n${state.settings ? yaml(declared(state.settings)) : ''}`,
    }),
    /** Returns what Helm says if it fails. */
    async sync(state: State, _commit, earlier?: State) {
      const { settings } = state;
      if (!earlier) await api.create(releases, declared(settings));
      const uninstalls = earlier && (!settings || nameIn(earlier) !== nameIn(state));
      const failure = uninstalls
        ? await helm('uninstall', nameIn(earlier), '--cascade=background')
        : undefined;
      if (failure || !settings) return failure;

      const isServerSide = settings.install.serverSideApply ?? true;
      const isUpgrade = earlier && !uninstalls;
      return helm(
        isUpgrade ? 'upgrade' : 'install',
        nameIn(state),
        writeChart(state),
        '--take-ownership',
        '--wait-for-jobs',
        `--server-side=${isServerSide}`,
        ...(isServerSide
          ? ['--force-conflicts']
          : isUpgrade && settings.upgrade.force
            ? ['--force-replace']
            : []),
        ...(isUpgrade ? ['--reset-values', ...hooks(settings.upgrade)] : hooks(settings.install)),
      );
    },
    /** Helm's command cannot be given Flux's name as a field manager, so its fields bear that name only meanwhile. */
    async whileMeasured(_commit, measure) {
      await renameManager('helm', 'helm-controller');
      return measure().finally(() => renameManager('helm-controller', 'helm'));
    },
    stop: () => api.delete(`${releases}/${NAME}`),
  };
}
