import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../../lab/cluster.ts';
import { makeTempFolder } from '../../lab/process/lifetime.ts';
import { waitFor } from '../../lab/wait.ts';
import { patchSchemaOf } from '../../src/cluster/patch-schema.ts';
import { threeWayPatch } from '../../src/cluster/three-way.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const API_VERSIONS = {
  Deployment: 'apps/v1',
  Service: 'v1',
  ConfigMap: 'v1',
  ServiceAccount: 'v1',
  PodDisruptionBudget: 'policy/v1',
  Widget: 'x.test/v1',
};

const deployment = (container = {}, pod = {}, spec = {}) => ({
  spec: {
    paused: true,
    selector: { matchLabels: { app: 'a' } },
    template: {
      metadata: { labels: { app: 'a' } },
      spec: { containers: [{ name: 'main', image: 'a:1', ...container }], ...pod },
    },
    ...spec,
  },
});
const env = (line) =>
  deployment({ env: line.split(' ').map((pair) => ({ name: pair[0], value: pair.slice(2) })) });
const TCP = { name: 'tcp', containerPort: 53, protocol: 'TCP' };
const UDP = { name: 'udp', containerPort: 53, protocol: 'UDP' };
const WEB = { name: 'web', containerPort: 80 };
const ports = (...list) => deployment({ ports: list });
const servicePorts = (...list) => ({
  spec: { ports: list.map(({ containerPort, ...rest }) => ({ ...rest, port: containerPort })) },
});
const volume = (source) => deployment({}, { volumes: [{ name: 'v', ...source }] });
const finalizers = (line) => ({ metadata: { finalizers: line.split('').map((name) => `x.test/${name}`) } });
const budget = (matchLabels) => ({ spec: { minAvailable: 1, selector: { matchLabels } } });

// Each row: what it shows, the kind, the first version, the second, and a change made by someone else between.
const SCENARIOS = [
  ['replicas removed', 'Deployment', deployment({}, {}, { replicas: 3 }), deployment()],
  [
    'replicas left to a scaler',
    'Deployment',
    deployment(),
    deployment({ image: 'a:2' }),
    { spec: { replicas: 4 } },
  ],
  [
    'an explicit null',
    'Deployment',
    deployment(),
    deployment({}, {}, { replicas: null }),
    { spec: { replicas: 4 } },
  ],
  [
    'a strategy with defaults dropped',
    'Deployment',
    deployment(),
    deployment({}, {}, { strategy: { type: 'Recreate' } }),
  ],
  ['a volume of another type', 'Deployment', volume({}), volume({ configMap: { name: 'c' } })],
  ['a list emptied', 'Deployment', env('A=1 B=2'), deployment({ env: [] }), env('A=1 B=2 C=3')],
  ['a port added over UDP', 'Deployment', ports(TCP), ports(TCP, UDP)],
  ['one of two ports with one number removed', 'Deployment', ports(TCP, UDP), ports(TCP)],
  ['two ports with one number swapped', 'Deployment', ports(TCP, UDP, WEB), ports(UDP, TCP)],
  ['two ports with one number kept', 'Deployment', ports(TCP, UDP), ports(WEB, TCP, UDP)],
  ['a duplicate variable removed', 'Deployment', env('A=1 B=2 A=3'), env('B=2 A=3')],
  ['a duplicate variable changed', 'Deployment', env('A=1 A=2'), env('A=3 A=4')],
  ['duplicate variables added apart', 'Deployment', env('C=1'), env('A=1 B=2 A=3')],
  ['a service port added over UDP', 'Service', servicePorts(TCP), servicePorts(TCP, UDP)],
  ['a service port over UDP removed', 'Service', servicePorts(TCP, UDP, WEB), servicePorts(TCP, WEB)],
  ['finalizers merged', 'ConfigMap', finalizers('abc'), finalizers('dca'), finalizers('abec')],
  ['finalizers put in order', 'ConfigMap', finalizers('ba'), finalizers('ab')],
  [
    'a selector replaced whole',
    'PodDisruptionBudget',
    budget({ a: '1' }),
    budget({ b: '1' }),
    budget({ c: '1' }),
  ],
  ['an immutable field changed', 'ConfigMap', { immutable: true, data: { a: '1' } }, { immutable: true }],
].map(([title, kind, first, second, drift], index) => ({
  title,
  kind,
  name: `s${index}`,
  first,
  second,
  drift,
}));

const optional = (model) => fc.record(model, { requiredKeys: [] });
const word = fc.constantFrom('p', 'q', 'r');
const words = fc.dictionary(word, word);
const keyed = (key, values, model = {}, minLength = 0) =>
  fc.uniqueArray(fc.record({ [key]: fc.constantFrom(...values), ...model }, { requiredKeys: [key] }), {
    selector: (item) => item[key],
    minLength,
  });
const metadata = optional({
  labels: fc.option(words),
  annotations: words,
  finalizers: fc.shuffledSubarray(['x.test/c', 'x.test/a', 'x.test/b']),
});
const containers = keyed(
  'name',
  ['main', 'side', 'third'],
  {
    args: fc.array(word, { maxLength: 2 }),
    env: fc.option(keyed('name', ['A', 'B', 'C', 'D'], { value: word })),
    ports: keyed('containerPort', [80, 81, 443], { protocol: fc.constantFrom('TCP', 'UDP') }),
    resources: optional({
      limits: optional({ cpu: fc.constantFrom('1', '0.5', 2), memory: fc.constant('1Gi') }),
    }),
  },
  1,
).map((list) => list.map((container) => ({ ...container, image: `${container.name}:${list.length}` })));
const volumes = keyed('name', ['v', 'w'], {
  source: fc.constantFrom({ emptyDir: {} }, { configMap: { name: 'c' } }, { secret: { secretName: 's' } }),
}).map((list) => list.map(({ name, source = { emptyDir: {} } }) => ({ name, ...source })));
const strategy = fc.constantFrom(
  { type: 'Recreate', rollingUpdate: null },
  { type: 'RollingUpdate' },
  { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } },
);
const { anything } = fc.letrec((tie) => ({
  anything: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('p', 1, null, [], ['p'], [{ name: 'p' }, { name: 'q' }]),
    { arbitrary: fc.dictionary(word, tie('anything')), weight: 2 },
  ),
}));
const BODIES = {
  Deployment: fc
    .tuple(
      fc.record({ containers, volumes, nodeSelector: words }, { requiredKeys: ['containers'] }),
      optional({ replicas: fc.option(fc.nat(3)), strategy }),
    )
    .map(([pod, spec]) => deployment({}, pod, spec)),
  Service: fc
    .tuple(keyed('port', [80, 81, 443], { targetPort: word }, 1), optional({ selector: words }))
    .map(([list, spec]) => ({
      spec: { ...spec, ports: list.map((port) => ({ ...port, name: `p${port.port}` })) },
    })),
  ConfigMap: optional({ data: fc.option(words) }),
  ServiceAccount: optional({
    secrets: keyed('name', ['p', 'q', 'r']),
    imagePullSecrets: keyed('name', ['p', 'q', 'r']),
  }),
  PodDisruptionBudget: words.map(budget),
  Widget: fc.record({ spec: fc.dictionary(word, anything) }),
};
const GENERATED = [];
for (const [kind, body] of Object.entries(BODIES)) {
  const version = fc.tuple(body, metadata).map(([fields, meta]) => ({ ...fields, metadata: meta }));
  const history = fc.record({ first: version, drift: fc.option(version), second: version });
  const numRuns = kind === 'Deployment' || kind === 'Widget' ? 30 : 10;
  for (const versions of await fc.sample(history, { seed: 7, numRuns })) {
    GENERATED.push({ kind, name: `g${GENERATED.length}`, ...versions });
  }
}

const folder = makeTempFolder('proviso-three-way-');
const schemas = {};
let cluster;

const rootOf = (kind) => (API_VERSIONS[kind] === 'v1' ? '/api/v1' : `/apis/${API_VERSIONS[kind]}`);
const urlOf = ({ kind, name }) => `${rootOf(kind)}/namespaces/default/${kind.toLowerCase()}s/${name}`;

function manifest({ kind, name }, body) {
  const meta = { annotations: {}, ...body.metadata, name, namespace: 'default' };
  return JSON.parse(JSON.stringify({ apiVersion: API_VERSIONS[kind], kind, ...body, metadata: meta }));
}

function apply(cases, version, ...flags) {
  const items = cases.map((each) => manifest(each, each[version]));
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  return cluster
    .kubectl(['apply', '--validate=false', '-o', 'json', '-f', '-', ...flags], list)
    .then(JSON.parse);
}

/** The server's answer to our patch, as the object or as the word `rejected`. */
async function ourAnswer(each) {
  const live = await cluster.api.get(urlOf(each));
  const desired = manifest(each, each.second);
  desired.metadata.annotations[LAST_APPLIED] = JSON.stringify(desired);
  const schema = schemas[each.kind];
  const lastApplied = JSON.parse(live.metadata.annotations[LAST_APPLIED]);
  const patch = threeWayPatch({ lastApplied, desired, live, schema });

  const { server, ca, token } = cluster.api.credentials;
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': `application/${schema ? 'strategic-merge' : 'merge'}-patch+json`,
  };
  const response = await new Promise((resolve, reject) => {
    request(`${server}${urlOf(each)}?dryRun=All`, { method: 'PATCH', headers, ca }, resolve)
      .on('error', reject)
      .end(JSON.stringify(patch));
  });
  const answer = await json(response);
  return response.statusCode === 200 ? comparable(answer) : 'rejected';
}

/** Without what controllers may write between the two dry-runs. */
function comparable(object) {
  const annotations = { ...object.metadata.annotations };
  annotations[LAST_APPLIED] = JSON.parse(annotations[LAST_APPLIED]);
  delete annotations['deployment.kubernetes.io/revision'];
  const volatile = { resourceVersion: 0, managedFields: 0 };
  return { ...object, status: 0, metadata: { ...object.metadata, ...volatile, annotations } };
}

beforeAll(async () => {
  cluster = await startCluster(folder.path);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await cluster.api.create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'widgets.x.test' },
    spec: {
      group: 'x.test',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await waitFor('the schema of widgets', () => cluster.api.succeeds(`/openapi/v3${rootOf('Widget')}`));
  for (const [kind, apiVersion] of Object.entries(API_VERSIONS)) {
    const [version, group = ''] = apiVersion.split('/').toReversed();
    schemas[kind] = patchSchemaOf(await cluster.api.get(`/openapi/v3${rootOf(kind)}`), {
      group,
      version,
      kind,
    });
  }
  const cases = [...SCENARIOS, ...GENERATED];
  await apply(cases, 'first');
  await Promise.all(
    cases.filter(({ drift }) => drift).map((each) => cluster.api.patch(urlOf(each), each.drift)),
  );
}, 120_000);

afterAll(async () => {
  await cluster?.stop();
  await folder.remove();
});

test('only the custom resource has no schema', () => {
  expect(Object.keys(schemas).filter((kind) => !schemas[kind])).toEqual(['Widget']);
});

test.concurrent.for(SCENARIOS)('as kubectl applies it: $title', { timeout: 60_000 }, async (scenario) => {
  const theirs = await apply([scenario], 'second', '--dry-run=server').then(comparable, (error) => {
    expect(error.message).toMatch(/is invalid|doesn't match \$setElementOrder/);
    return 'rejected';
  });
  expect(await ourAnswer(scenario)).toEqual(theirs);
});

test('as kubectl applies them: generated versions, with drift between', { timeout: 60_000 }, async () => {
  const { items } = await apply(GENERATED, 'second', '--dry-run=server');
  expect(items).toHaveLength(GENERATED.length);
  for (const [index, each] of GENERATED.entries()) {
    expect(await ourAnswer(each), JSON.stringify(each)).toEqual(comparable(items[index]));
  }
});

test('an object that was never applied loses nothing', () => {
  const live = { data: { a: '1', b: '1' } };
  const input = { lastApplied: undefined, desired: { data: { a: '2' } }, live, schema: schemas.ConfigMap };
  expect(threeWayPatch(input)).toEqual({ data: { a: '2' } });
});
