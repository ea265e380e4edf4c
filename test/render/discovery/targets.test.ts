import { expect, test } from 'vitest';
import {
  chart,
  chartInGit,
  configMap,
  fluxSource,
  GIT_SOURCE,
  helmRelease,
  kustomization,
  rendered,
  REPOSITORY_URL,
  targetNames,
  under,
} from '../../support/layouts.ts';
import { baseOf } from '../../support/engine.ts';
import { check } from '../../support/engine.ts';
import { application, deployment, object, workload, yaml } from '../../support/manifests.ts';
import { makeRepo } from '../../support/repo.ts';

const web = (options = {}) => deployment('web', { namespace: null, ...options });
const changesOf = ({ facts }) =>
  facts.objects.map(({ target, action, kind, namespace }) => `${target}: ${action} ${kind} in ${namespace}`);

function applicationSet(generator, source) {
  const { spec }: any = application('', source, {
    destination: { name: 'in-cluster', namespace: '{{env}}' },
  });
  const template = { metadata: { name: 'shop-{{env}}' }, spec };
  return yaml(
    object(
      'ApplicationSet',
      'shop',
      { spec: { generators: [generator], template } },
      'argocd',
      'argoproj.io/v1alpha1',
    ),
  );
}
const git = (keys) => ({ git: { repoURL: REPOSITORY_URL, revision: 'HEAD', ...keys } });

test('a folder that a Git generator matches becomes a target, and goes with its objects', async () => {
  const set = applicationSet(git({ directories: [{ path: 'envs/*' }] }), { path: '{{path}}' });
  const repo = makeRepo({
    'set.yaml': set.replaceAll('{{env}}', '{{path.basename}}'),
    'envs/dev/web.yaml': web(),
  });
  expect(changesOf(await check(repo, { 'envs/prod/web.yaml': web() }))).toEqual([
    'shop-prod: create Deployment in prod',
  ]);
  expect(changesOf(await check(repo, { 'envs/dev': null }))).toEqual(['shop-dev: delete Deployment in dev']);
});

test("a generator's parameter reaches only its own Application, from a file or a list", async () => {
  const source = { path: 'chart', helm: { parameters: [{ name: 'tag', value: '{{tag}}' }] } };
  const listed = (tag) =>
    applicationSet(
      {
        list: {
          elements: [
            { env: 'dev', tag: 'v1' },
            { env: 'prod', tag },
          ],
        },
      },
      source,
    );
  const filed = makeRepo({
    ...under('chart', chart()),
    'set.yaml': applicationSet(git({ files: [{ path: 'envs/*.json' }] }), source),
    'envs/dev.json': '{"env": "dev", "tag": "v1"}',
    'envs/prod.json': '{"env": "prod", "tag": "v1"}',
  });
  for (const result of [
    await check(filed, { 'envs/prod.json': '{"env": "prod", "tag": "v2"}' }),
    await check(makeRepo({ ...under('chart', chart()), 'set.yaml': listed('v1') }), {
      'set.yaml': listed('v2'),
    }),
  ]) {
    expect(changesOf(result).toSorted()).toEqual([
      'shop-prod: update ConfigMap in prod',
      'shop-prod: update Deployment in prod',
    ]);
    expect(result.facts).toMatchObject({ affectedPods: 2, unknown: [] });
  }
});

test('a generator that cannot be followed makes any other file unknown', async () => {
  const repo = makeRepo({ 'set.yaml': applicationSet({ scmProvider: {} }, { path: 'shop' }) });
  expect((await check(repo, { 'shop/settings.conf': 'a' })).facts.unknown).toHaveLength(1);
});

const fleet = (cluster) => ({
  [`clusters/${cluster}/apps.yaml`]: yaml(
    kustomization('apps', `apps/${cluster}`, { targetNamespace: 'shop' }),
  ),
  [`apps/${cluster}/web.yaml`]: web(),
});

test("a second cluster puts each cluster's name first, and changes nothing in the first", async () => {
  const repo = makeRepo(fleet('production'));
  expect(await targetNames(repo)).toEqual(['apps', 'flux-system']);
  expect(changesOf(await check(repo, fleet('staging')))).toEqual([
    'staging/apps: create Deployment in shop',
    'staging/flux-system: create Kustomization in flux-system',
  ]);
  expect(await targetNames(repo)).toEqual([
    'production/apps',
    'production/flux-system',
    'staging/apps',
    'staging/flux-system',
  ]);
});

test('a nested Kustomization is what its parent makes of it', async () => {
  const parent = (tag) => {
    const patch = yaml([{ op: 'add', path: '/spec/images', value: [{ name: 'reg.test/web', newTag: tag }] }]);
    return yaml(
      kustomization('parent', 'children', { patches: [{ target: { kind: 'Kustomization' }, patch }] }),
    );
  };
  const repo = makeRepo({
    'parent.yaml': parent('v2'),
    'children/shop.yaml': yaml(kustomization('shop', 'shop')),
    'shop/web.yaml': deployment('web'),
  });
  expect(await targetNames(repo)).toEqual(['parent', 'shop']);
  expect(await rendered(repo, 'shop')).toEqual([workload('web', { image: 'reg.test/web:v2' })]);
  expect(changesOf(await check(repo, { 'parent.yaml': parent('v3') }))).toContain(
    'shop: update Deployment in shop',
  );
});

function generated(copy, path) {
  const spec = { sources: [{ alias: 'repo', ...GIT_SOURCE }], artifacts: [{ name: 'apps', copy }] };
  return {
    'sync.yaml': yaml(
      object('ArtifactGenerator', 'all', { spec }, 'flux-system', 'source.extensions.fluxcd.io/v1beta1'),
      kustomization('apps', path, { sourceRef: { kind: 'ExternalArtifact', name: 'apps' } }),
    ),
    'apps/base/kustomization.yaml': 'resources: [web.yaml]\n',
    'apps/base/web.yaml': deployment('web'),
    'apps/prod/kustomization.yaml': 'resources: [../base]\n',
  };
}
const copyOf = (folder, to = folder) => ({ from: `@repo/apps/${folder}/**`, to: `@artifact/${to}/` });

test("an ArtifactGenerator's paths lead back to the repository", async () => {
  const repo = makeRepo(generated([copyOf('base'), copyOf('prod')], 'prod'));
  expect(changesOf(await check(repo, { 'apps/base/web.yaml': deployment('web', { replicas: 3 }) }))).toEqual([
    'apps: update Deployment in shop',
  ]);
  await expect(rendered(makeRepo(generated([copyOf('prod')], 'prod')), 'apps')).rejects.toThrow('leaves out');
  await expect(
    rendered(makeRepo(generated([copyOf('base', 'x'), copyOf('prod')], 'prod')), 'apps'),
  ).rejects.toThrow('rearranges');
});

test("a source's own rules can bring back a folder below one that they leave out", async () => {
  const source = (ignore) => ({
    'sync.yaml': yaml(
      fluxSource('GitRepository', 'flux-system', { url: REPOSITORY_URL, ignore }),
      kustomization('shop', 'apps/shop'),
    ),
    'apps/shop/web.yaml': deployment('web'),
  });
  expect(await rendered(makeRepo(source('/*\n!/apps/shop\n')), 'shop')).toEqual([workload('web')]);
  expect(await rendered(makeRepo(source('/*\n')), 'shop')).toEqual([]);
});

test("another repository's folder is not taken for ours, even where this one has the same path", async () => {
  const sources = [{ repoURL: REPOSITORY_URL, path: 'shop' }];
  const repo = makeRepo({
    'ours.yaml': yaml(application('ours', {}, { source: undefined, sources })),
    'theirs.yaml': yaml(application('theirs', { repoURL: 'https://github.com/other/shop', path: 'shop' })),
    'shop/web.yaml': web(),
  });
  const { layout } = await baseOf(repo, 'HEAD', [REPOSITORY_URL]);
  expect((await layout.reachedBy(['shop/web.yaml'])).map(({ name }) => name)).toEqual(['ours']);
});

test.each([
  ['the address from before a transfer is ours', 'former/gitops', 'shop', ['a']],
  ['the address from before a rename is ours', 'acme/former', 'shop', ['a']],
  ["a stranger's address is not ours", 'other/things', 'shop', []],
  ["a sibling's address is not ours where we deploy the same folder", 'acme/prod', 'a', ['ours']],
])('%s', async (_title, slug, ownPath, reached) => {
  const names = ['a', 'b', 'c'];
  const repo = makeRepo({
    'apps.yaml': yaml(
      application('ours', { repoURL: REPOSITORY_URL, path: ownPath }),
      ...names.map((name) => application(name, { repoURL: `https://github.com/${slug}.git`, path: name })),
    ),
    ...Object.fromEntries([...names, 'shop'].map((name) => [`${name}/web.yaml`, web()])),
  });
  const { layout } = await baseOf(repo, 'HEAD', [REPOSITORY_URL]);
  expect((await layout.reachedBy(['a/web.yaml'])).map(({ name }) => name)).toEqual(reached);
});

test('an OCI source is a chart, and not the root of this repository', async () => {
  const source = { repoURL: 'oci://127.0.0.1:1/charts/web', path: '.', targetRevision: 'not a version!' };
  const repo = makeRepo({ 'app.yaml': yaml(application('web', source)) });
  await expect(rendered(repo, 'web')).rejects.toMatchObject({ code: 'chart-unavailable' });
});

const SAVED = {
  CRLF: { save: (text) => text.replaceAll('\n', '\r\n') },
  'a BOM': { save: (text) => `\uFEFF${text}` },
  'empty documents': { save: (text) => `---\n# é\n---\n${text}---\n` },
  '.yml': { ending: 'yml' },
  JSON: { write: (value) => JSON.stringify(value, null, '\t') },
  'accents and spaces in paths': { root: 'équipe à nous' },
};

test.each(Object.keys(SAVED))('files saved with %s give the same result', async (style) => {
  async function resultOf({ save = (text) => text, write = yaml, ending = 'yaml', root = 'team' }: any) {
    const file = (path, value) => ({ [`${root}/${path}.${ending}`]: save(write(value)) });
    // Helm and Kustomize read only the first document of their own files.
    const own = (path, value) => ({ [`${root}/${path}`]: save(write(value)).replace(/^---\n# é\n/, '') });
    const settings = (replicas) => ({
      ...file('plain/web', workload('plain', { replicas })),
      ...file('overlay/web', workload('overlay', { replicas })),
      ...file('flux/web', workload('flux', { replicas })),
      ...file(
        'flux/release',
        helmRelease('release', { ...chartInGit(`${root}/chart`), values: { replicas } }),
      ),
      ...file('values', { replicas }),
    });
    const repo = makeRepo({
      ...under(`${root}/chart`, chart()),
      ...own('chart/Chart.yaml', { apiVersion: 'v2', name: 'web', version: '1.0.0' }),
      ...own(`overlay/kustomization.${ending}`, { resources: [`web.${ending}`] }),
      ...file('apps/plain', application('plain', { path: `${root}/plain` })),
      ...file(
        'apps/overlay',
        application('overlay', { path: `${root}/overlay`, kustomize: { namePrefix: 'a-' } }),
      ),
      ...file(
        'apps/helm',
        application('helm', { path: `${root}/chart`, helm: { valueFiles: [`../values.${ending}`] } }),
      ),
      ...file('apps/flux', kustomization('flux', `${root}/flux`)),
      ...file('flux/map', configMap('map', {}, 'shop')),
      ...settings(2),
    });
    const { objects, workloads, unknown, unavailable } = (await check(repo, settings(3))).facts;
    return { objects, workloads, unknown, unavailable };
  }
  const result = await resultOf(SAVED[style]);
  expect(result).toEqual(await resultOf({}));
  expect(result.workloads).toHaveLength(5);
});
