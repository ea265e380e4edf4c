import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startArgoCd } from '../../lab/argocd.ts';
import { startChartRegistry } from '../../lab/chart-registry.ts';
import { startCluster } from '../../lab/cluster.ts';
import { startGitHub } from '../../lab/github/server.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { waitFor } from '../../lab/wait.ts';
import { LAST_APPLIED } from '../../src/redact/redact.ts';
import { yaml } from '../support/manifests.ts';
import { workTree } from '../support/repo.ts';
import { applicationOf, CHILDREN, filesFor, PUBLISHED, sourcesFor } from './support/argocd-cases.ts';
import { byIdentity, rendered, targetNames, withJsonnet } from '../support/layouts.ts';

const NAMES = [...Object.keys(sourcesFor({ repositoryUrl: '', ociUrl: '' })), ...CHILDREN];
const TRACKING = 'argocd.argoproj.io/tracking-id';

let world;

beforeAll(async () => {
  world = await assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-test-');
    const cluster = own(await startCluster(join(dir, 'cluster')));
    const github = own(await startGitHub({ dir: join(dir, 'github'), repository: 'acme/gitops', users: {} }));
    const registry = own(await startChartRegistry());
    for (const files of PUBLISHED) await registry.publish(files);
    const url = github.publicCloneUrl;
    const applications = Object.entries(sourcesFor(registry)).map(([name, sources]) =>
      applicationOf(name, sources, url),
    );
    mkdirSync(join(dir, 'repo'));
    const repo = workTree(join(dir, 'repo'));
    repo.git('init', '--quiet', '--initial-branch=main');
    repo.commit({ ...(await filesFor(registry, url)), 'applications.yaml': yaml(...applications) });
    await repo.transfer('push', github.cloneUrl, 'main');

    const argocd = own(await startArgoCd(join(dir, 'argocd'), cluster, github.cloneUrl));
    await cluster.api.create('/api/v1/namespaces/argocd/secrets', {
      metadata: { name: 'oci', labels: { 'argocd.argoproj.io/secret-type': 'repository' } },
      stringData: { type: 'oci', url: `${registry.ociUrl}/web`, insecureOCIForceHttp: 'true' },
    });
    for (const name of NAMES) await cluster.api.create('/api/v1/namespaces', { metadata: { name } });
    await Promise.all(applications.map((one: any) => argocd.add(one)));
    // A failure counts as an end too, so that its own test names it.
    await waitFor('every Application to sync', async () => {
      const statuses = (await argocd.applications()).map(({ status }) => status);
      const ended = statuses.filter(
        (status) =>
          status?.conditions?.length ||
          /Succeeded|Fail|Error|Retry/.test(
            `${status?.operationState?.phase} ${status?.operationState?.message}`,
          ),
      );
      return ended.length === statuses.length;
    });
    const kinds = 'configmaps,deployments,applications';
    const { items } = JSON.parse(await cluster.kubectl(['get', kinds, '--all-namespaces', '--output=json']));
    vi.stubEnv('XDG_CACHE_HOME', join(dir, 'cache'));
    return { repo, urls: [url], live: items };
  });
  vi.stubEnv('PROVISO_FETCH_CHARTS', undefined);
  withJsonnet();
});
afterAll(async () => {
  vi.unstubAllEnvs();
  await world?.stop();
});

/** What Argo CD handed to kubectl, less its own mark. */
function appliedBy(name) {
  return world.live
    .filter(({ metadata }) => metadata.annotations?.[TRACKING]?.startsWith(`${name}:`))
    .map(({ metadata }) => {
      const applied = JSON.parse(metadata.annotations[LAST_APPLIED]);
      delete applied.metadata.annotations[TRACKING];
      if (Object.keys(applied.metadata.annotations).length === 0) delete applied.metadata.annotations;
      return applied;
    });
}

test('the targets are the Applications that Argo CD ends up with', async () => {
  const applications = world.live.filter(({ kind }) => kind === 'Application');
  expect(new Set(await targetNames(world.repo, world.urls))).toEqual(
    new Set(applications.map(({ metadata }) => metadata.name)),
  );
});

test.each(NAMES)('%s renders as Argo CD applies it', async (name) => {
  const { status } = world.live.find(
    ({ kind, metadata }) => kind === 'Application' && metadata.name === name,
  );
  expect(status.operationState?.phase, JSON.stringify(status.conditions ?? status.operationState)).toBe(
    'Succeeded',
  );
  expect(byIdentity(await rendered(world.repo, name, world))).toEqual(byIdentity(appliedBy(name)));
});
