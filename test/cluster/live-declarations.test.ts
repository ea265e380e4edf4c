import { expect, test } from 'vitest';
import { measure } from '../../src/flows/measure/measure.ts';
import { clusterAccess, OFFLINE } from '../../src/cluster/access.ts';
import { baseOf } from '../support/engine.ts';
import { chart, fluxSource, helmRelease, kustomization, REPOSITORY_URL, under } from '../support/layouts.ts';
import { application, deployment, object, yaml } from '../support/manifests.ts';
import { definition, useCluster } from './support/lab.ts';

const newPlace = useCluster(async (cluster) => {
  const definitions = yaml(
    definition('argoproj.io', 'Application', 'v1alpha1'),
    definition('kustomize.toolkit.fluxcd.io', 'Kustomization'),
    definition('helm.toolkit.fluxcd.io', 'HelmRelease', 'v2'),
    definition('source.toolkit.fluxcd.io', 'GitRepository'),
  ).replaceAll('gitrepositorys', 'gitrepositories');
  const namespaces = ['argocd', 'flux-system'].map((name) => object('Namespace', name, {}, null));
  await cluster.kubectl(['apply', '-f', '-'], `${yaml(...namespaces)}---\n${definitions}`);
  await cluster.kubectl(['wait', '--for=condition=Established', '-f', '-'], definitions);
});

test('what follows this repository in the cluster is a target, and its values stay off the card', async () => {
  const { repo, apply, text, namespace, ci } = await newPlace();
  const source = { kind: 'GitRepository', name: 'config', namespace: 'flux-system' };
  await apply([
    application('by-hand', { path: 'chart', helm: { values: 'replicas: 3\nhost: only-in-the-cluster\n' } }),
    application('foreign', { repoURL: 'https://github.com/other/repo', path: 'chart' }),
    fluxSource('GitRepository', 'config', { url: REPOSITORY_URL, ref: { branch: 'main' } }),
    kustomization('flux', 'plain', { sourceRef: source }),
    helmRelease('release', {
      chart: { spec: { chart: './chart', sourceRef: source, reconcileStrategy: 'Revision' } },
    }),
  ]);
  const files = (tag) => ({
    ...under('chart', { ...chart(), 'values.yaml': yaml({ replicas: 2, tag }) }),
    'plain/api.yaml': deployment('api', { namespace, image: `reg.test/api:${tag}` }),
  });
  repo.commit({ ...files('v1'), 'other.yaml': text([application('other', { path: 'other' })]) });
  const base = await baseOf(repo, 'HEAD', [REPOSITORY_URL]);
  const head = await base.repository.commit(repo.commit(files('v2')));

  expect((await measure(base, head, OFFLINE)).unknown).toMatchObject([
    { code: 'no-target' },
    { code: 'no-target' },
  ]);
  const facts = await measure(base, head, clusterAccess('live', { files: ci.kubeconfig }));
  expect(facts.workloads.map(({ target, replicas }) => [target, replicas.to])).toEqual([
    ['by-hand', 3],
    ['flux', 2],
    ['release', 2],
  ]);
  expect(facts.unknown).toEqual([]);
  expect(JSON.stringify(facts)).not.toContain('only-in-the-cluster');
});

test('where Git declares nothing, a folder keeps its name and its environment, and gains its controller', async () => {
  const { repo, apply, namespace, ci } = await newPlace();
  await apply([application('pay', { path: 'apps/pay' })]);
  const files = (replicas) => ({
    'apps/pay/web.yaml': deployment('pay', { namespace, replicas }),
    'apps/other/web.yaml': deployment('other', { namespace, replicas }),
  });
  repo.commit({
    ...files(2),
    '.github/proviso.yml': yaml({ targets: [{ name: 'apps/*', environment: 'prod' }] }),
  });
  const base = await baseOf(repo, 'HEAD', [REPOSITORY_URL]);
  const head = await base.repository.commit(repo.commit(files(3)));
  expect((await measure(base, head, clusterAccess('live', { files: ci.kubeconfig }))).targets).toMatchObject([
    { name: 'apps/other', environment: 'prod', appliedBy: null },
    { name: 'apps/pay', environment: 'prod', appliedBy: { name: 'pay' } },
  ]);
});
