import { expect, test } from 'vitest';
import { localBase } from '../../../src/cli/local.ts';
import { openBase } from '../../../src/flows/base.ts';
import { Repository } from '../../../src/git/repository.ts';
import { fluxKustomization } from '../../support/edits.ts';
import { application, deployment, object, yaml } from '../../support/manifests.ts';
import { makeRepo } from '../../support/repo.ts';

const gitSource = (name, ref?) =>
  object(
    'GitRepository',
    name,
    { spec: { url: 'https://github.com/acme/gitops.git', ref } },
    'flux-system',
    'source.toolkit.fluxcd.io/v1',
  );
const from = (name) => fluxKustomization(name, { path: './web', sourceRef: { kind: 'GitRepository', name } });

test.each([
  [
    { defaultBranches: ['main'] },
    {
      head: null,
      main: null,
      release: 'release',
      'flux-release': 'release',
      'no-ref': 'master',
      bootstrap: null,
    },
  ],
  [
    { defaultBranches: ['release'], isSideBranch: true },
    {
      head: 'HEAD',
      main: 'main',
      release: null,
      'flux-release': null,
      'no-ref': 'master',
      bootstrap: 'HEAD',
    },
  ],
])('a controller is pinned unless it follows the base: %j', async (branches, pins) => {
  const repo = makeRepo({
    'web/web.yaml': deployment('web'),
    'controllers.yaml': yaml(
      ...['HEAD', 'main', 'release'].map((targetRevision) =>
        application(targetRevision.toLowerCase(), { path: 'web', targetRevision }),
      ),
      gitSource('flux-release', { branch: 'release' }),
      gitSource('no-ref'),
      from('flux-release'),
      from('no-ref'),
      fluxKustomization('bootstrap', { path: './web' }),
    ),
  });
  const repository = new Repository(repo.dir);
  const { layout } = await openBase(repository, await repository.commit('HEAD'), { urls: [], ...branches });
  const controllers = (await layout.targets()).flatMap(({ controller }) => controller ?? []);
  expect(Object.fromEntries(controllers.map(({ name, pinnedTo }) => [name, pinnedTo]))).toEqual(pins);
});

test("a clone's base stands for the default branch that it knows of its remote", async () => {
  const repo = makeRepo({
    'web/web.yaml': deployment('web'),
    'controllers.yaml': yaml(
      ...['env/live', 'release'].map((targetRevision, index) =>
        application(`app-${index}`, { path: 'web', targetRevision }),
      ),
    ),
  });
  const pins = async () => {
    const { layout } = await localBase({ repo: repo.dir, base: 'HEAD' });
    return (await layout.targets()).map(({ controller }) => controller?.pinnedTo);
  };
  for (const branch of ['env/live', 'release'])
    repo.git('update-ref', `refs/remotes/upstream/${branch}`, 'HEAD');
  expect(await pins()).toEqual(['env/live', 'release']);
  repo.git('symbolic-ref', 'refs/remotes/upstream/HEAD', 'refs/remotes/upstream/env/live');
  expect(await pins()).toEqual([null, 'release']);
});
