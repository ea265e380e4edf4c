import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { startChartRegistry } from '../../lab/chart-registry.ts';
import { looksNamespaced, placed } from '../../src/kube/namespacing.ts';
import { parseYaml } from '../../src/yaml/parse.ts';
import { deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import {
  byIdentity,
  chart,
  chartInGit,
  configMap,
  fluxSource,
  GIT_SOURCE,
  helmRelease,
  kustomization,
  rendered,
  under,
} from '../support/layouts.ts';

afterEach(() => vi.unstubAllEnvs());

function objectsFrom(program, args, cwd, input?) {
  const env = { PATH: process.env.PATH, HOME: tempDir() };
  const output = execFileSync(program, args, { cwd, env, input, encoding: 'utf8', stdio: 'pipe' });
  return parseYaml(output, program).flatMap(({ value }): any => value ?? []);
}

function withoutFluxLabels({ metadata: { labels: all, ...metadata }, ...rest }) {
  const labels = Object.entries(all).filter(([key]) => !key.startsWith('kustomize.toolkit.fluxcd.io/name'));
  return {
    ...rest,
    metadata: { ...metadata, ...(labels.length > 0 && { labels: Object.fromEntries(labels) }) },
  };
}

const map = (name, data = {}) => yaml(configMap(name, data, 'shop'));
const PATCH = { target: { kind: 'Deployment' }, patch: '- {op: add, path: /spec/minReadySeconds, value: 7}' };
const OVERLAY = {
  'base/kustomization.yaml': 'resources: [web.yaml, ../loose.yaml]\n',
  'base/web.yaml': `${deployment('web')}---\n${deployment('api')}`,
  'loose.yaml': yaml(object('Namespace', 'shop', {}, null)),
  'app/kustomization.yaml': yaml({
    resources: ['../base'],
    namespace: 'own',
    images: ['web', 'api'].map((name) => ({
      name: `reg.test/${name}`,
      newName: `own.test/${name}`,
      newTag: 'v2',
    })),
    patches: [{ ...PATCH, patch: PATCH.patch.replace('7', '1') }],
    configMapGenerator: [{ name: 'settings', literals: ['a=b'] }],
  }),
  'part/kustomization.yaml': yaml({ kind: 'Component', resources: ['map.yaml'] }),
  'part/map.yaml': map('part'),
};
const VARIABLES = {
  'app/map.yaml': map('${name}', {
    plain: '${name}-$name',
    fallback: '${unset:=other} ${name:-other}',
    escaped: '$${name}',
    empty: 'a${unset}b',
    cut: '${name:1:2} ${name/e/a} ${name^^}',
  }),
  'app/web.yaml': deployment('web', { replicas: '${count}' }),
  'app/script.yaml': yaml({
    ...configMap('script', { run: 'echo ${name}' }),
    metadata: {
      name: 'script',
      namespace: 'shop',
      annotations: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' },
    },
  }),
};

test.each<any>([
  [
    'a generated kustomization',
    {
      'app/a.yaml': `---\n${map('a')}---\n`,
      'app/deep/er/b.yml': map('b'),
      'app/c.json': JSON.stringify(configMap('c')),
      'app/empty.yaml': '# nothing\n',
      'app/whole/kustomization.yaml': 'resources: [in.yaml]\nnamePrefix: whole-\n',
      'app/whole/in.yaml': map('in'),
      'app/whole/out.yaml': map('out'),
    },
    {},
  ],
  [
    '.sourceignore',
    {
      'app/.sourceignore': '# notes\r\nnotes/\r\n!notes/kept.yaml\r\n*.draft.yaml\r\nUPPER.yaml\r\n',
      'app/upper.yaml': map('upper'),
      'app/a.draft.yaml': map('draft'),
      'app/notes/values.yaml': 'replicas: 2\n',
      'app/notes/kept.yaml': map('kept'),
      'app/deep/.sourceignore': '/b.yaml\n!*.draft.yaml\n',
      'app/deep/b.yaml': map('b'),
      'app/deep/c.draft.yaml': map('c'),
    },
    {},
  ],
  ['a kustomization that leaves its folder', OVERLAY, {}],
  [
    'targetNamespace and name affixes',
    OVERLAY,
    { targetNamespace: 'other', namePrefix: 'a-', nameSuffix: '-z' },
  ],
  ['patches', OVERLAY, { patches: [PATCH, { patch: yaml(workload('api', { replicas: 9 })) }] }],
  [
    'images',
    OVERLAY,
    {
      images: [
        { name: 'reg.test/web', newTag: '1.10' },
        { name: 'own.test/api', digest: `sha256:${'a'.repeat(64)}` },
      ],
    },
  ],
  ['components', OVERLAY, { components: ['../part', '../absent'], ignoreMissingComponents: true }],
  ['commonMetadata', OVERLAY, { commonMetadata: { labels: { team: 'a' }, annotations: { note: 'b' } } }],
  ['postBuild', VARIABLES, { postBuild: { substitute: { name: 'web', count: '3' } } }],
  ['no variables', VARIABLES, {}],
])('%s renders as `flux build` prints it', async (_name, files, spec) => {
  const repo = makeRepo({ ...files, 'sync.yaml': yaml(kustomization('app', 'app', spec)) });
  const args = [
    'build',
    'kustomization',
    'app',
    '--dry-run',
    '--path=./app',
    '--kustomization-file=sync.yaml',
  ];
  const built = objectsFrom('flux', args, repo.dir).map(withoutFluxLabels);
  expect(built).not.toEqual([]);
  expect(byIdentity(await rendered(repo, 'app'))).toEqual(byIdentity(built));
});

const CHART = chart({ files: { 'prod.yaml': yaml({ replicas: 3, from: { prod: true } }) } });
const SETTINGS = yaml(
  configMap('first', { 'values.yaml': yaml({ tag: 'first', from: { a: 1, b: 1, c: 1 } }) }, 'shop'),
  configMap('second', { other: yaml({ from: { b: 2, c: 2 } }), count: '4', text: '"4"' }, 'shop'),
);

/** One HelmRelease, against `helm template` of the same chart with the values that Flux would give it. */
async function bothWays(
  spec,
  values,
  { sources = [], name = 'web', namespace = 'shop', oracle = CHART }: any = {},
) {
  const repo = makeRepo({
    ...under('chart', CHART),
    ...under('oracle', oracle),
    'app/release.yaml': yaml(helmRelease('web', spec)),
    'app/settings.yaml': SETTINGS,
    'sources/all.yaml': yaml(...sources),
    'sync.yaml': yaml(kustomization('app', 'app'), kustomization('sources', 'sources')),
  });
  const args = ['template', name, join(repo.dir, 'oracle'), `--namespace=${namespace}`, '--values=-'];
  const expected = objectsFrom('helm', args, repo.dir, yaml(values));
  return {
    actual: byIdentity(await rendered(repo, 'app', { release: 'shop/web' })),
    expected: byIdentity(expected.map((one) => placed(one, looksNamespaced(one), namespace))),
  };
}

const settings = (name, more = {}) => ({ kind: 'ConfigMap', name, ...more });

test.each<any>([
  ['values', { values: { tag: '1.10', from: { chart: null } } }, { tag: '1.10', from: { chart: null } }],
  [
    'valuesFrom',
    {
      valuesFrom: [settings('first'), settings('second', { valuesKey: 'other' })],
      values: { from: { c: 3 } },
    },
    { tag: 'first', from: { a: 1, b: 2, c: 3 } },
  ],
  [
    'valuesFrom with a targetPath',
    {
      valuesFrom: [
        settings('second', { valuesKey: 'count', targetPath: 'replicas' }),
        settings('second', { valuesKey: 'text', targetPath: 'list[0].a\\.b' }),
      ],
      values: { tag: 'v2' },
    },
    { replicas: 4, tag: 'v2', list: [{ 'a.b': '4' }] },
  ],
  ['a targetNamespace', { targetNamespace: 'other' }, {}, { name: 'other-web', namespace: 'other' }],
  ['a releaseName', { releaseName: 'named' }, {}, { name: 'named' }],
  [
    'valuesFiles beside the defaults',
    chartInGit('chart', { valuesFiles: ['./chart/values.yaml', 'chart/prod.yaml'] }),
    { replicas: 3, from: { prod: true } },
  ],
  [
    'valuesFiles in place of the defaults',
    chartInGit('chart', { valuesFiles: ['chart/prod.yaml'] }),
    {},
    { oracle: { ...CHART, 'values.yaml': CHART['prod.yaml'] } },
  ],
  [
    'a chartRef to a HelmChart',
    { chart: undefined, chartRef: { kind: 'HelmChart', name: 'web', namespace: 'flux-system' } },
    {},
    { sources: [fluxSource('HelmChart', 'web', { chart: 'chart', sourceRef: GIT_SOURCE })] },
  ],
])('a HelmRelease with %s renders as Helm does', async (_name, spec, values, options = {}) => {
  const { actual, expected } = await bothWays({ ...chartInGit('chart'), ...spec }, values, options);
  expect(actual).toEqual(expected);
});

test('post-renderers apply in order, and then commonMetadata', async () => {
  const postRenderers = [
    { kustomize: { patches: [PATCH], images: [{ name: 'reg.test/web', newName: 'mirror.test/web' }] } },
    { kustomize: { images: [{ name: 'mirror.test/web', newTag: 'v9' }] } },
  ];
  const commonMetadata = { labels: { team: 'a' } };
  const { actual, expected } = await bothWays({ ...chartInGit('chart'), postRenderers, commonMetadata }, {});
  for (const { metadata } of Object.values<any>(expected)) Object.assign(metadata, commonMetadata);
  const { spec } = expected['apps/Deployment/shop/web-web'];
  spec.minReadySeconds = 7;
  spec.template.spec.containers[0].image = 'mirror.test/web:v9';
  expect(actual).toEqual(expected);
});

const fromRepository = {
  chart: { spec: { chart: 'web', version: '1.x', sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
};

test.each<any>([
  ['a Helm repository', fromRepository, 'HelmRepository', ({ repositoryUrl }) => ({ url: repositoryUrl })],
  [
    'an OCI Helm repository',
    fromRepository,
    'HelmRepository',
    ({ ociUrl }) => ({ type: 'oci', url: ociUrl }),
  ],
  [
    'an OCIRepository',
    { chartRef: { kind: 'OCIRepository', name: 'charts' } },
    'OCIRepository',
    ({ ociUrl }) => ({ url: `${ociUrl}/web`, ref: { tag: '1.0.0' } }),
  ],
])('a chart from %s renders as Helm does', async (_name, spec, kind, sourceSpec) => {
  vi.stubEnv('XDG_CACHE_HOME', tempDir());
  vi.stubEnv('PROVISO_FETCH_CHARTS', undefined);
  const registry = await startChartRegistry();
  onTestFinished(registry.stop);
  for (const files of [CHART, chart({ version: '2.0.0' })]) await registry.publish(files);
  const sources = [fluxSource(kind, 'charts', sourceSpec(registry), 'shop')];
  const { actual, expected } = await bothWays({ ...spec, values: { tag: 'v3' } }, { tag: 'v3' }, { sources });
  expect(actual).toEqual(expected);
});
