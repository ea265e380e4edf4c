import { beforeEach, expect, test, vi } from 'vitest';
import { runRenderer } from '../../../src/render/sandbox.ts';
import {
  chart,
  configMap,
  fluxSource,
  GIT_SOURCE,
  helmRelease,
  kustomization,
  REPOSITORY_URL,
  under,
} from '../../support/layouts.ts';
import { check } from '../../support/engine.ts';
import { application, deployment, yaml } from '../../support/manifests.ts';
import { makeRepo } from '../../support/repo.ts';

vi.mock('../../../src/render/sandbox.ts', { spy: true });
beforeEach(() => void vi.mocked(runRenderer).mockClear());

const reached = ({ facts }) =>
  facts.objects.filter(({ kind }) => kind === 'Deployment').map(({ target }) => target);
const overlay = (name, more = {}) => ({
  [`apps/${name}.yaml`]: yaml(application(name, { path: `envs/${name}` })),
  [`envs/${name}/kustomization.yaml`]: yaml({ namespace: name, resources: ['../../base'], ...more }),
});
const component = (count) => yaml({ kind: 'Component', replicas: [{ name: 'web', count }] });
const ENVIRONMENTS = {
  ...overlay('dev'),
  ...overlay('eu', { components: ['../../large'] }),
  ...overlay('us', { components: ['../../large'] }),
  ...overlay('broken', { resources: ['gone.yaml', 'map.yaml'] }),
  'envs/broken/map.yaml': yaml(configMap('map')),
  'base/kustomization.yaml': 'resources: [web.yaml]\n',
  'base/web.yaml': deployment('web'),
  'large/kustomization.yaml': component(3),
};

test.each([
  ['component', { 'large/kustomization.yaml': component(4) }, ['eu', 'us']],
  ['base', { 'base/web.yaml': deployment('web', { image: 'v2' }) }, ['dev', 'eu', 'us']],
])('a shared %s lists every environment, and nothing else is rendered', async (_name, files, targets) => {
  const result = await check(makeRepo(ENVIRONMENTS), files);
  expect(reached(result)).toEqual(targets);
  expect(result.facts.unavailable).toEqual([]);
  expect(new Set(vi.mocked(runRenderer).mock.calls.map(([, args]) => args[1]))).toEqual(
    new Set(targets.map((name) => `./envs/${name}`)),
  );
});

test('a broken target blocks a change that reaches it, and is named with the cause', async () => {
  const { verdict } = await check(makeRepo(ENVIRONMENTS), {
    'envs/broken/map.yaml': yaml(configMap('other')),
  });
  expect(verdict.reasons).toMatchObject([
    { rule: 'facts-unavailable', message: expect.stringMatching(/`broken`.*`gone.yaml`/) },
  ]);
});

test('a manifest that its folder does not list belongs to no target', async () => {
  const { facts } = await check(makeRepo(ENVIRONMENTS), { 'base/api.yaml': deployment('api') });
  expect(facts.unknown).toEqual([
    { subject: '`base/api.yaml`', code: 'no-target', reason: expect.stringContaining('no target') },
  ]);
});

const argo = (tag) =>
  yaml(
    application('argo', {
      path: 'chart',
      helm: { valueFiles: ['../values/argo.yaml'], parameters: [{ name: 'tag', value: tag }] },
    }),
  );
const values = (replicas) => yaml(configMap('values', { 'values.yaml': yaml({ replicas }) }, 'shop'));
const variables = (count) => yaml(configMap('variables', { count }, 'flux-system'));
const EVERY_REVISION = { chart: 'chart', sourceRef: GIT_SOURCE, reconcileStrategy: 'Revision' };
const CHARTS = {
  ...under('chart', chart()),
  'argo.yaml': argo('v1'),
  'values/argo.yaml': 'replicas: 2\n',
  'sync.yaml': yaml(
    ...['release', 'by-ref', 'shared'].map((name) => kustomization(name, name)),
    kustomization('substituted', 'substituted', {
      postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'variables' }] },
    }),
  ),
  'release/web.yaml': yaml(
    helmRelease('web', {
      chart: { spec: EVERY_REVISION },
      valuesFrom: [{ kind: 'ConfigMap', name: 'values' }],
    }),
  ),
  'by-ref/api.yaml': yaml(helmRelease('api', { chartRef: { kind: 'HelmChart', name: 'web' } })),
  'substituted/web.yaml': deployment('web', { replicas: '${count}' }),
  'shared/chart.yaml': yaml(fluxSource('HelmChart', 'web', EVERY_REVISION, 'shop')),
  'shared/values.yaml': values(2),
  'shared/variables.yaml': variables('2'),
};

test.each([
  [
    'a chart in Git',
    { 'chart/templates/deployment.yaml': chart()['templates/deployment.yaml'].replace('reg.', 'new.') },
    ['argo', 'by-ref', 'release'],
  ],
  ['a values file', { 'values/argo.yaml': 'replicas: 3\n' }, ['argo']],
  ["an Application's parameter", { 'argo.yaml': argo('v2') }, ['argo']],
  ["another target's values ConfigMap", { 'shared/values.yaml': values(3) }, ['release']],
  ["another target's variables ConfigMap", { 'shared/variables.yaml': variables('3') }, ['substituted']],
])('%s reaches its targets', async (_name, files, targets) => {
  const result = await check(makeRepo(CHARTS), files);
  expect(reached(result)).toEqual(targets);
  expect(result.facts).toMatchObject({ unknown: [], unavailable: [] });
});

test('the file of a generated variables ConfigMap reaches its targets', async () => {
  const generator = { name: 'variables', envs: ['variables.env'], literals: ['tag="v1"'] };
  const repo = makeRepo({
    ...CHARTS,
    'shared/variables.yaml': null,
    'shared/made/variables.env': '\uFEFF# counts\r\ncount=2\r\n',
    'shared/made/kustomization.yaml': yaml({
      namespace: 'flux-system',
      generatorOptions: { disableNameSuffixHash: true },
      configMapGenerator: [generator],
    }),
  });
  const { facts } = await check(repo, { 'shared/made/variables.env': 'count=3\n' });
  expect(facts.workloads).toMatchObject([{ name: 'web', replicas: { from: 2, to: 3 } }]);
});

const reading = (name) => ({
  'templates/read.yaml': `kind: ConfigMap\napiVersion: v1\nmetadata: {name: read}\ndata: {text: {{ .Files.Get ${name} | quote }} }\n`,
});

test.each([
  ['values-prod.yaml', {}],
  ['envs/prod.yml', {}],
  ['values-prod.yaml', reading('"other.txt"')],
])("%s in a chart's folder belongs to no target unless one lists it", async (name, files) => {
  const repo = makeRepo({ ...under('web', chart({ files })), [`web/${name}`]: 'replicas: 3\n' });
  const unlisted = await check(repo, { [`web/${name}`]: 'replicas: 4\n' });
  expect(unlisted.facts.unknown).toMatchObject([{ subject: `\`web/${name}\`` }]);
  repo.commit({
    'apps.yaml': yaml(
      application('prod', { path: 'web', helm: { valueFiles: [name] } }),
      application('dev', { path: 'web' }),
    ),
  });
  vi.mocked(runRenderer).mockClear();
  const listed = await check(repo, { [`web/${name}`]: 'replicas: 5\n' });
  expect([reached(listed), listed.facts.unknown]).toEqual([['prod'], []]);
  expect(vi.mocked(runRenderer).mock.calls.flatMap(([, args]) => args)).not.toContain('--name-template=dev');
});

test.each([
  ['files/app.yaml', '"files/app.yaml"'],
  ['values-v1.yaml', '(printf "values-%s.yaml" .Values.tag)'],
])('%s is a part of the chart that reads it', async (name, expression) => {
  const repo = makeRepo(under('web', chart({ files: { ...reading(expression), [name]: 'a: 1\n' } })));
  const { facts } = await check(repo, { [`web/${name}`]: 'a: 2\n' });
  expect(facts).toMatchObject({ objects: [{ name: 'read' }], unknown: [] });
});

test('any file in the folder of a target that a plugin makes is unknown, and the cause is named', async () => {
  const repo = makeRepo({
    'app.yaml': yaml(application('shop', { path: 'app', plugin: {} })),
    'app/make.sh': 'a',
  });
  const { facts, verdict } = await check(repo, { 'app/make.sh': 'b', 'app/README.md': 'b' });
  expect(facts.unknown).toEqual([
    {
      subject: 'Target `shop`',
      code: 'plugin',
      reason: expect.stringContaining('an Argo CD plugin'),
    },
  ]);
  expect(verdict.decision).toBe('needs-approval');
});

test('a folder that comes after its Application shows its objects, and asks about what ran before', async () => {
  const repo = makeRepo({ 'app.yaml': yaml(application('web', { path: 'web' })) });
  const { facts } = await check(repo, { 'web/web.yaml': deployment('web') }, { urls: [REPOSITORY_URL] });
  expect(facts).toMatchObject({
    objects: [{ action: 'create', name: 'web' }],
    affectedPods: null,
    unknown: [{ code: 'not-rendered', reason: expect.stringContaining('what it runs now is not known') }],
  });
});
