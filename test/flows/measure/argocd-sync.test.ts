import { expect, test } from 'vitest';
import { check } from '../../support/engine.ts';
import { argoRoot, gist, withFinalizer } from '../../support/gitops.ts';
import { claim } from '../../support/in-memory.ts';
import { REPOSITORY_URL } from '../../support/layouts.ts';
import { application, deployment, object, yaml } from '../../support/manifests.ts';
import { makeRepo } from '../../support/repo.ts';

const SHOP = { 'apps/shop/web.yaml': deployment('web'), 'apps/shop/data.yaml': yaml(claim('data')) };
const MAIL = { 'apps/mail/mail.yaml': deployment('mail') };
const child = (name, source = {}) => ({
  [`argo/${name}.yaml`]: yaml(withFinalizer(application(name, { path: `apps/${name}`, ...source }))),
});
const set = (generator, path, spec = {}) => {
  const template = { metadata: { name: '{{path.basename}}' }, spec: (application('', { path }) as any).spec };
  const fields = { spec: { generators: [generator], template, ...spec } };
  return { 'argo/set.yaml': yaml(object('ApplicationSet', 'all', fields, 'argocd', 'argoproj.io/v1alpha1')) };
};

test.each([
  [true, ['L4', 2, 'irreversible']],
  [false, ['L3', 0, 'reversible']],
])('a child Application goes with its objects only if its parent prunes (%s)', async (prune, expected) => {
  const repo = makeRepo({
    ...argoRoot({ syncPolicy: { automated: { prune } } }),
    ...child('shop'),
    ...child('mail'),
    ...SHOP,
    ...MAIL,
  });
  expect(gist(await check(repo, { 'argo/shop.yaml': null }))).toEqual(expected);
});

test.each([
  [false, ['L4', 2]],
  [true, ['L3', 0]],
])(
  'a generated Application goes with its objects unless they are preserved (%s)',
  async (preserveResourcesOnDeletion, expected) => {
    const folders = { git: { repoURL: REPOSITORY_URL, revision: 'HEAD', directories: [{ path: 'apps/*' }] } };
    const repo = makeRepo({
      ...set(folders, '{{path}}', { syncPolicy: { preserveResourcesOnDeletion } }),
      ...SHOP,
      ...MAIL,
    });
    expect(gist(await check(repo, { 'apps/shop': null })).slice(0, 2)).toEqual(expected);
  },
);

test('Git does not say how many pods go with a set that has a cluster generator', async () => {
  const repo = makeRepo({
    ...argoRoot(),
    ...child('mail'),
    ...set({ clusters: {} }, 'apps/shop'),
    ...SHOP,
    ...MAIL,
  });
  expect((await check(repo, { 'argo/set.yaml': null })).facts.affectedPods).toBeNull();
});

test('a new targetRevision deploys all that differs between the two revisions', async () => {
  const repo = makeRepo({ ...argoRoot(), ...child('shop', { targetRevision: 'v1' }), ...SHOP });
  repo.git('tag', 'v1');
  repo.commit({ 'apps/shop/web.yaml': deployment('web', { image: 'v2' }), 'apps/shop/data.yaml': null });
  repo.git('tag', 'v2');
  repo.commit({ 'apps/shop/web.yaml': deployment('web', { replicas: 9 }) });
  const report = await check(repo, child('shop', { targetRevision: 'v2' }), { urls: [REPOSITORY_URL] });
  expect(gist(report)).toEqual(['L4', 2, 'irreversible']);
});
