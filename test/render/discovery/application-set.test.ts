import { expect, test, vi } from 'vitest';
import { Repository } from '../../../src/git/repository.ts';
import { Snapshot } from '../../../src/git/snapshot.ts';
import { knownCluster } from '../../../src/model/known-cluster.ts';
import { clustersManagedBy } from '../../../src/render/argocd/application-set/clusters.ts';
import { expandApplicationSet } from '../../../src/render/argocd/application-set/expand.ts';
import { runRenderer } from '../../../src/render/sandbox.ts';
import { object } from '../../support/manifests.ts';
import { makeRepo } from '../../support/repo.ts';

vi.mock('../../../src/render/sandbox.ts', { spy: true });

const HERE = 'https://github.com/acme/gitops.git';
const FILES = {
  'apps/My_Web/app.yaml': '',
  'apps/api/deep/app.yaml': '',
  'apps/old/app.yaml': '',
  'apps/.hidden/app.yaml': '',
  'envs/eu/config.json':
    '{"env": {"name": "eu", "account": 123456789012, "zones": ["a"]}, "apps": [{"app": "x"}]}',
  'envs/us/east/config.json': '[{"env": {"name": "us1"}}, {"env": {"name": "us2"}}]',
  'envs/test/config.json': '{"env": {"name": "test"}}',
  'teams/a.yaml': '\uFEFFteam: blue\r\n',
  'other/deep/file': '',
};
const GO = { goTemplate: true };
const STRICT = { ...GO, goTemplateOptions: ['missingkey=error'] };
const list = (...elements) => ({ list: { elements } });
const paths = (globs) =>
  globs.map((glob) => ({ path: glob.replace('!', ''), exclude: glob.startsWith('!') }));
const folders = (globs, more = {}) => ({
  git: { repoURL: HERE, revision: 'HEAD', directories: paths(globs), ...more },
});
const files = (globs, more = {}) => ({
  git: { repoURL: HERE, revision: 'HEAD', files: paths(globs), ...more },
});
const matrix = (...generators) => ({ matrix: { generators } });

const merge = (mergeKeys, ...generators) => ({ merge: { mergeKeys, generators } });
const CLUSTERS = [
  { name: 'EU_1', server: 'https://eu.test', labels: { env: 'prod' }, annotations: { zone: 'a' } },
  { name: 'test', labels: { env: 'test' } },
].map((known: any) => knownCluster({ ...known, foundIn: 'secret' }));

async function expand(generators, name, spec = {}, clusters = CLUSTERS, hub: string | null = null) {
  const repository = new Repository(makeRepo(FILES).dir);
  const snapshot = new Snapshot(repository, (await repository.commit('HEAD')).tree);
  const listings = vi.spyOn(snapshot, 'list');
  vi.mocked(runRenderer).mockClear();
  const template = {
    metadata: { name },
    spec: { project: 'default', source: { repoURL: HERE, path: 'apps' } },
  };
  const set = object(
    'ApplicationSet',
    'set',
    { spec: { generators, template, ...spec } },
    'argocd',
    'argoproj.io/v1alpha1',
  );
  const result = await expandApplicationSet(
    set,
    snapshot,
    (url) => url === HERE,
    clustersManagedBy(hub, clusters),
  );
  return {
    ...result,
    names: result.applications.map(({ application }) => application.metadata.name),
    processes: vi.mocked(runRenderer).mock.calls.length,
    listed: listings.mock.calls.flat(),
  };
}

test('a list, with `values` and `elementsYaml`; an unknown tag stays', async () => {
  const generator = { list: { elements: [{ a: 'x', values: { b: 'y' } }], elementsYaml: '- a: z' } };
  expect((await expand([generator], '{{a}}-{{ values.b }}')).names).toEqual(['x-y', 'z-{{ values.b }}']);
});

test('directories: one step for each star, exclusions win, and nothing else is read', async () => {
  const generator = folders(['!apps/old', 'apps/*'], { values: { v: '{{path[0]}}' } });
  const { names, listed } = await expand([generator], '{{path}} {{path.basenameNormalized}} {{values.v}}');
  expect(names).toEqual(['apps/My_Web my-web apps', 'apps/api api apps']);
  expect(new Set(listed)).toEqual(new Set(['', 'apps']));
});

test('files: a star crosses slashes, and a file may hold a list', async () => {
  const { applications, names, listed } = await expand(
    [files(['envs/*/config.json', '!envs/test/*'])],
    '{{env.name}} {{path.basename}} {{path.filename}}',
  );
  expect(names).toEqual(['eu eu config.json', 'us1 east config.json', 'us2 east config.json']);
  expect(applications[2].parameterFiles).toEqual(['envs/us/east/config.json']);
  expect(listed.filter((folder) => !folder.startsWith('envs'))).toEqual([]);
  expect((await expand([files(['envs/eu'])], '{{env.account}} {{env.zones.0}}')).names).toEqual([
    '1.23456789012e+11 a',
  ]);
});

test('a matrix, whose second generator uses the first’s parameters, needs no process', async () => {
  const generator = matrix(
    files(['teams/*.yaml'], { pathParamPrefix: 't' }),
    matrix(list({ e: 'eu' }), files(['envs/eu/*'])),
  );
  const result = await expand(
    [generator],
    '{{ .team }}-{{.env.name}}-{{ .t.path.filename }}-{{ .path.path }}',
    STRICT,
  );
  expect(result).toMatchObject({ names: ['blue-eu-a.yaml-envs/eu'], processes: 0 });
  expect(result.applications[0].parameterFiles).toEqual(['envs/eu/config.json', 'teams/a.yaml']);
  expect(
    (await expand([matrix(list({ e: 'test' }), files(['envs/{{e}}/*']))], '{{env.name}}')).names,
  ).toEqual(['test']);
  const fromFile = matrix(files(['envs/eu/*']), { list: { elementsYaml: '{{ .apps | toJson }}' } });
  expect((await expand([fromFile], '{{ .app }}', GO)).names).toEqual(['x']);
});

test('a value of a matrix’s second generator is filled in by the first if it can be, or else by the second', async () => {
  const second = files(['envs/{{ .e }}/*'], { values: { u: '{{ .e }}', v: '{{ .e }} {{ .path.path }}' } });
  const { names } = await expand(
    [matrix(list({ e: 'test' }), second)],
    '{{ .values.u }} {{ .values.v }}',
    GO,
  );
  expect(names).toEqual(['test <no value> envs/test']);
});

test('clusters: a selector matches the labels of a Secret, which Argo CD’s own cluster need not have', async () => {
  const named = async (clusters, name = '{{nameNormalized}} {{server}}', spec = {}) =>
    (await expand([{ clusters }], name, spec)).names;
  expect(await named({})).toEqual([
    'eu-1 https://eu.test',
    'test test',
    'in-cluster https://kubernetes.default.svc',
  ]);
  const withSecret = { matchLabels: { 'argocd.argoproj.io/secret-type': 'cluster' } };
  expect(await named({ selector: withSecret }, '{{name}}')).toEqual(['EU_1', 'test']);
  const selector = { matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['test'] }] };
  expect(await named({ selector, values: { z: '{{metadata.annotations.zone}}' } }, '{{values.z}}')).toEqual([
    'a',
  ]);
  expect(
    await named({ selector, values: { e: '{{ .metadata.labels.env }}' } }, '{{ .values.e }}', GO),
  ).toEqual(['prod']);
  const all = '{{ range .clusters }}{{ .name }}.{{ end }}';
  expect(await named({ selector: withSecret, flatList: true }, all, GO)).toEqual(['EU_1.test.']);
});

test('clusters: only a list from the configuration is taken to be complete', async () => {
  expect(await expand([{ clusters: {} }], '{{name}}', {}, [])).toMatchObject({
    names: ['in-cluster'],
    notFollowed: [expect.stringContaining('`clusters`')],
  });
  const listed = [knownCluster({ name: 'a', foundIn: 'configuration' })];
  const generator = { clusters: { selector: { matchLabels: { env: 'prod' } } } };
  expect(await expand([generator], '{{name}}', {}, listed)).toMatchObject({ names: [], notFollowed: [] });
});

test('clusters: each Argo CD generates for its own cluster and those that it manages', async () => {
  const root = { path: 'roots', valueFiles: [] };
  const fleet = [
    { name: 'hub', root },
    { name: 'lab', root, labels: { tier: 'lab' } },
    { name: 'edge', managedBy: ['hub'] },
  ].map((known: any) => knownCluster({ ...known, foundIn: 'configuration' }));
  const namesIn = async (hub) => (await expand([{ clusters: {} }], '{{name}}', {}, fleet, hub)).names;
  expect([await namesIn('hub'), await namesIn('lab')]).toEqual([['edge', 'in-cluster'], ['lab']]);
  expect((await expand([{ clusters: {} }], '{{name}}', {}, fleet, 'unlisted')).notFollowed).toHaveLength(1);
});

test('an empty generator makes nothing', async () => {
  expect(await expand([{}, list({ a: 'x' })], '{{a}}')).toMatchObject({ names: ['x'], notFollowed: [] });
});

test('merge: later generators override the sets of the first, and add none', async () => {
  const generator = merge(
    ['nameNormalized'],
    { clusters: { values: { folder: 'base', ring: '0' } } },
    list({ nameNormalized: 'eu-1', 'values.folder': 'eu' }, { nameNormalized: 'gone' }),
    list({ nameNormalized: 'eu-1', values: { ring: '2' } }),
  );
  const selector = { matchExpressions: [{ key: 'name', operator: 'NotIn', values: ['in-cluster'] }] };
  expect(
    await expand([{ ...generator, selector }], '{{name}} {{values.folder}} {{values.ring}}'),
  ).toMatchObject({
    names: ['EU_1 eu 2', 'test base 0'],
    processes: 0,
  });
  const nested = merge(
    ['k'],
    matrix(list({ k: 'x' }), files(['envs/eu/*'])),
    list({ k: 'x', env: { name: 'new' } }),
  );
  const { names, applications } = await expand([nested], '{{ .env.name }} {{ index .env.zones 0 }}', GO);
  expect([names, applications[0].parameterFiles]).toEqual([['new a'], ['envs/eu/config.json']]);
});

test('a selector sees flattened parameters', async () => {
  const selector = {
    matchLabels: { 'path.basename': 'east' },
    matchExpressions: [{ key: 'env.name', operator: 'NotIn', values: ['us1'] }],
  };
  expect((await expand([{ ...files(['envs/**.json']), selector }], '{{ .env.name }}', GO)).names).toEqual([
    'us2',
  ]);
});

test('a generator’s template wins, and the patch can change all but the project', async () => {
  const template = { metadata: {}, spec: { project: '', source: { path: 'own/{{ .a }}' } } };
  const templatePatch = 'spec:\n  project: other\n{{- if .auto }}\n  syncPolicy: {automated: {}}\n{{- end }}';
  const generator = { list: { elements: [{ a: 'x', auto: true }], template } };
  expect(
    (await expand([generator], '{{ .a }}', { ...GO, templatePatch })).applications[0].application,
  ).toEqual({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'x', namespace: 'argocd', finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    spec: { project: 'default', source: { repoURL: HERE, path: 'own/x' }, syncPolicy: { automated: {} } },
  });
});

test.each([
  ['{{ .a | normalize }} {{ normalize .a | upper }}', 'feat-my-long.branch FEAT-MY-LONG.BRANCH'],
  [
    '{{ slugify .a }} {{ .a | slugify 10 }} {{ slugify 10 false .a }}',
    'feat-my-long-branch feat-my feat-my-lo',
  ],
  ['{{ range $i, $x := .items }}{{ $x.n }}{{ .n }}{{ $.off }}{{ end }}', '11false'],
  ['{{/* it\'s .gone */}}{{ ".gone }} normalize" }} {{ 1.5 }}', '.gone }} normalize 1.5'],
  ['{{ dig "gone" "d" . }} {{ (semver "1.2.3").Minor }} {{ $p := split "/" .a }}{{ $p._0 }}', 'd 2 Feat'],
])('%s', async (template, name) => {
  const generator = list({ a: 'Feat/My_long.branch', items: [{ n: 1 }], off: false });
  for (const style of [GO, STRICT]) {
    expect(await expand([generator], template, style)).toMatchObject({ names: [name], notFollowed: [] });
  }
});

test('a missing key has no value, or with `missingkey=error` fails its own generator', async () => {
  const generators = [list({ a: { b: 'x' } }), list({ c: 'y' })];
  expect(await expand(generators, '{{ .a.b }}-{{ .a.b | default "d" }}', GO)).toMatchObject({
    names: ['x-x', '<no value>-d'],
    processes: 1,
  });
  expect(await expand(generators, '{{ .a.b | default "d" }}', STRICT)).toMatchObject({
    names: ['x'],
    notFollowed: ['a template fails: there is no parameter named `.a`'],
  });
});

test.each<any>([
  [
    { clusters: { selector: { matchLabels: { env: 'other' } } } },
    'with the label `env=other`; list them under `clusters`',
  ],
  [merge(['a'], list({ a: 'y' })), 'at least two'],
  [merge([], list({}), list({})), '`mergeKeys`'],
  [merge(['a'], list({ a: 'y' }), list({ a: 'y' }, { a: 'y' })), 'more than once'],
  [matrix(list({}), { pullRequest: {} }), '`pullRequest` generator'],
  [files(['*'], { repoURL: 'https://git.test/other' }), 'another repository'],
  [matrix(list({ a: 'y' }), list({ a: 'z' })), 'both generators'],
  [matrix(list({})), 'exactly two'],
  [list({ a: 1 }), 'only text'],
  [list({ a: 'x' }), '2 Applications are named `x`'],
])('what cannot be followed is named, and the rest still counts (%#)', async (generator, reason) => {
  expect(await expand([generator, list({ a: 'x' })], '{{a}}')).toMatchObject({
    names: ['x'],
    notFollowed: [expect.stringContaining(reason)],
  });
});

test.each([
  ['{{ nothing }}', 'function "nothing" not defined'],
  ['{{ .a', 'unclosed action'],
  ['{{ "a '.repeat(20_001), 'a template fails'],
])('a broken template is a reason (%#)', async (template, reason) => {
  expect((await expand([list({ a: 'x' })], template, GO)).notFollowed).toEqual([
    expect.stringContaining(reason),
  ]);
});

test('5,000 Applications take one process, and more are refused', async () => {
  const many = (key, length) => list(...Array.from({ length }, (_, index) => ({ [key]: `${index}` })));
  const name = '{{ .a | lower }}-{{ .b }}';
  const most = await expand([matrix(many('a', 100), many('b', 50))], name, STRICT);
  expect([most.names.length, most.processes]).toEqual([5000, 1]);
  expect(await expand([matrix(many('a', 100), many('b', 51))], name, GO)).toMatchObject({
    names: [],
    notFollowed: [expect.stringContaining('5,000')],
  });
});
