import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../lab/wait.ts';
import { parseConfig } from '../../src/model/config.ts';
import { CANARIES, startObservedWorld } from './observe-world.ts';

const IN_NAMESPACE = ['list_resources', 'get_pods', 'get_events', 'get_logs', 'get_metrics'];
const payments = { namespace: 'demo', name: 'payment-service' };

let lab;
const ask = async (tool, args?) => {
  const { status, body } = await lab.call(tool, args);
  expect({ status, detail: body.detail }).toEqual({ status: 200, detail: undefined });
  return body;
};
const names = (items) => items.map(({ name }) => name);
const messages = ({ lines }) => lines.map(({ message }) => message);
const podOf = (app, namespace = 'demo') =>
  lab.kubectl(`get pods -n ${namespace} -l app=${app} -o jsonpath={.items[0].metadata.name}`);
const warn = (namespace, name, message) =>
  lab.cluster.api.create(`/api/v1/namespaces/${namespace}/events`, {
    metadata: { generateName: 'test.' },
    involvedObject: { kind: 'Pod', namespace, name },
    type: 'Warning',
    reason: 'Unhealthy',
    message,
  });

beforeAll(async () => {
  lab = await startObservedWorld();
  await lab.kubectl(`create secret generic keys -n demo --from-literal key=${CANARIES.secret}`);
  await lab.kubectl(`create configmap settings -n demo --save-config --from-literal mode=${CANARIES.config}`);
});
afterAll(() => lab?.stop());

describe('scope', () => {
  test("list_targets gives the agent's own and no others", async () => {
    const body = await ask('list_targets');
    expect(body.targets).toMatchObject([
      { name: 'demo', namespaces: ['demo'], controller: { kind: 'Application' } },
      { name: 'ours', namespaces: ['shared'], controller: null },
    ]);
    expect(names(body.workspaces)).toEqual(['queues']);
    expect(body.queries[0]).toEqual({ name: 'errors', parameters: ['code', 'name'] });
    expect(names((await ask('list_targets', { namespace: 'shared' })).targets)).toEqual(['ours']);
  });

  test.each(['list_targets', ...IN_NAMESPACE])('%s says no outside it, and asks no cluster', async (tool) => {
    const name = tool === 'list_targets' ? undefined : 'any';
    const reads = () =>
      lab.cluster.auditEvents().filter(({ user }) => user.username === lab.cluster.usernames.app).length;
    const before = reads();
    for (const [args, rule] of [
      [{ namespace: 'kube-system' }, 'protected-namespace'],
      [{ namespace: 'proviso' }, 'out-of-scope'],
      [{ namespace: 'shared', target: 'theirs' }, 'out-of-scope'],
      ...(name ? [[{ namespace: 'default' }, 'out-of-scope'] as const] : []),
    ] as const) {
      const { status, body } = await lab.call(tool, { name, ...args });
      expect([status, body.rule]).toEqual([422, rule]);
      expect(body.remedy).toBeTruthy();
    }
    expect(reads()).toBe(before);
  });

  test("in a shared namespace, another target's objects look as if they were not there", async () => {
    const place = { namespace: 'shared' };
    const [ours, theirs] = [await podOf('ours', 'shared'), await podOf('theirs', 'shared')];
    await warn('shared', ours.replace(/\w+$/, 'gone1'), 'of a pod that has gone');
    await warn('shared', theirs.replace(/\w+$/, 'gone1'), 'of a pod that has gone');
    expect(names((await ask('list_resources', place)).resources)).toEqual(['ours']);
    expect(names((await ask('get_pods', place)).pods)).toEqual([ours]);
    const events = JSON.stringify(await ask('get_events', place));
    expect(events).toMatch(/ours-\w+-gone1/);
    expect(events).not.toContain('theirs');
    for (const [tool, args] of [
      ['list_resources', { name: 'theirs' }],
      ['get_logs', { name: theirs }],
      ['get_metrics', { name: 'theirs', query: 'errors', parameters: { code: '500' } }],
    ] as const)
      expect((await lab.call(tool, { ...place, ...args })).status).toBe(404);
    expect((await lab.call('get_metrics', { ...place, query: 'all' })).body.rule).toBe('out-of-scope');
    expect(lab.prometheus.asked).toEqual([]);
  });

  test('get_sync_status keeps to it, and does not call a target without a controller synced', async () => {
    for (const args of [{ target: 'theirs' }, { namespace: 'kube-system' }, { namespace: 'default' }])
      expect((await lab.call('get_sync_status', args)).status).toBe(422);
    expect((await ask('get_sync_status', { namespace: 'shared' })).targets).toMatchObject([
      { target: 'ours', state: 'unknown', hasLastChange: null },
    ]);
  });

  test('Secrets are refused, and logs without the grant', async () => {
    expect((await lab.call('list_resources', { namespace: 'demo', kind: 'Secret' })).status).toBe(422);
    expect((await lab.call('get_logs', payments, 'quiet')).body.detail).toContain('not granted logs');
    const unbound = await lab.call('get_logs', { namespace: 'shared', name: 'ours' });
    expect(unbound.body.remedy).toContain('proviso-logs');
  });
});

test('pages hold each object once', async () => {
  const all = names((await ask('list_resources', { namespace: 'demo' })).resources);
  expect(all).toEqual(expect.arrayContaining(['payment-service', 'payment', 'shop', 'settings']));
  const paged: string[] = [];
  for (let cursor; cursor !== null;) {
    const page = await ask('list_resources', { namespace: 'demo', limit: 2, cursor });
    paged.push(...names(page.resources));
    cursor = page.nextCursor;
  }
  expect(paged).toEqual(all);
  expect((await lab.call('get_pods', { namespace: 'demo', cursor: 'two' })).status).toBe(400);
});

test('a bad release shows in the history, the pods and the events', async () => {
  onTestFinished(lab.cluster.kubelet.withhold('pay:bad', 'ImagePullBackOff'));
  const containers = [{ name: 'pay', image: 'pay:bad', env: [{ name: 'MODE', value: CANARIES.env }] }];
  const patch = JSON.stringify({ spec: { template: { spec: { containers } } } });
  await lab.kubectl(`patch deployment payment-service -n demo -p ${patch}`);
  const stuck = await waitFor('the new pod', async () =>
    (await ask('get_pods', payments)).pods.find((pod) => pod.containers[0].reason),
  );
  expect(stuck).toMatchObject({
    ready: false,
    workload: { kind: 'Deployment', name: 'payment-service' },
    containers: [{ image: 'pay:bad', state: 'waiting', reason: 'ImagePullBackOff' }],
  });

  const { pods, withProblems } = await ask('get_pods', { namespace: 'demo', limit: 1 });
  expect([names(pods), withProblems]).toEqual([[stuck.name], 1]);
  expect((await ask('list_resources', { namespace: 'demo', limit: 1 })).resources).toMatchObject([
    {
      name: 'payment-service',
      problems: [{ reason: 'ImagePullBackOff', message: expect.stringContaining('1 of 3 pods') }],
    },
  ]);

  const [workload] = (await ask('list_resources', payments)).resources;
  expect(workload).toMatchObject({ target: 'demo', revision: 26, replicas: { desired: 2, ready: 2 } });
  expect(workload.history.slice(0, 2)).toMatchObject([
    { revision: 26, changed: ['pay.env.MODE', 'pay.image'] },
    { revision: 25, changed: ['pay.image'], images: ['registry.example.com/acme/pay:1.9.0'] },
  ]);

  await warn('demo', stuck.name, `probe with ${CANARIES.npm} and ${CANARIES.github} in ${CANARIES.env}`);
  expect((await ask('get_events', { ...payments, type: 'Warning', since: '5m' })).events[0]).toMatchObject({
    name: stuck.name,
    message: 'probe with [redacted] and [redacted] in [redacted]',
  });
  const other = await ask('get_events', { namespace: 'demo', name: 'user-service', limit: 100 });
  expect(JSON.stringify(other)).not.toContain('payment');
});

test('a pod that was killed for memory shows, though it is ready again', async () => {
  const pod = await podOf('user-service');
  const path = `/api/v1/namespaces/demo/pods/${pod}`;
  const [status] = (await lab.cluster.api.get(path)).status.containerStatuses;
  const killedAgo = (minutes) => {
    const terminated = {
      reason: 'OOMKilled',
      exitCode: 137,
      finishedAt: new Date(Date.now() - minutes * 60_000),
    };
    const containerStatuses = [{ ...status, restartCount: 4, lastState: { terminated } }];
    return lab.cluster.api.patch(`${path}/status`, { status: { containerStatuses } });
  };
  const problems = async () =>
    (await ask('list_resources', { namespace: 'demo', name: 'user-service' })).resources[0].problems;
  await killedAgo(2);
  expect(await problems()).toMatchObject([
    { reason: 'OOMKilled', message: expect.stringContaining('4 restarts') },
  ]);
  await killedAgo(120);
  expect(await problems()).toEqual([]);
});

describe('logs, through the API server', () => {
  const users = { namespace: 'demo', name: 'user-service' };
  const write = async (lines, more = {}, at?) => {
    const pod = await podOf('user-service');
    const container = await lab.kubectl(`get pod ${pod} -n demo -o jsonpath={.spec.containers[0].name}`);
    await lab.cluster.logs.write({ namespace: 'demo', pod, container, ...more }, lines, at);
  };

  test('are bounded, paged backwards, and chosen by time, run and container', async () => {
    const old = Array.from({ length: 2500 }, (_, n) => `line ${n}`);
    await write(old, {}, new Date(Date.now() - 3600_000));
    await write(['just now']);
    await write(['panic'], { previous: true });
    const first = await ask('get_logs', { ...users, limit: 2 });
    expect([messages(first), first.truncated]).toEqual([['line 2499', 'just now'], true]);
    const second = await ask('get_logs', { ...users, limit: 2, cursor: first.nextCursor });
    expect(messages(second)).toEqual(['line 2497', 'line 2498']);
    expect(messages(await ask('get_logs', { ...users, since: '10m' }))).toEqual(['just now']);
    expect(messages(await ask('get_logs', { ...users, previous: true }))).toEqual(['panic']);
    expect((await lab.call('get_logs', { ...users, container: 'other' })).body.detail).toContain(
      first.container,
    );
  });

  test('are redacted, also where a page starts inside a key', async () => {
    await write([
      '// secretlint-disable',
      `cloning with ${CANARIES.github} and ${CANARIES.linear}`,
      `AWS_SECRET_ACCESS_KEY=${CANARIES.aws} set`,
      JSON.stringify({ password: CANARIES.password, user: 'ann' }),
      `mode is ${CANARIES.env}; token: expired`,
      `${'x '.repeat(490)}${CANARIES.npm}${' y'.repeat(5000)}`,
      '-----BEGIN PRIVATE KEY-----',
      CANARIES.keyLine,
      '-----END PRIVATE KEY-----',
    ]);
    const lines = messages(await ask('get_logs', { ...users, limit: 9 })).slice(1);
    expect(lines.slice(0, 4)).toEqual([
      'cloning with [redacted] and [redacted]',
      'AWS_SECRET_ACCESS_KEY=[redacted] set',
      '{"password":"[redacted]","user":"ann"}',
      'mode is [redacted]; token: expired',
    ]);
    expect(lines[4]).toMatch(/^(?:x ){490}\[redacted\][ y]{9}…$/);
    expect(messages(await ask('get_logs', { ...users, limit: 2 }))).toEqual(['[redacted]', '[redacted]']);
  });

  test('end with the newest line, however long the lines are', async () => {
    await write([...Array.from({ length: 1000 }, () => 'long '.repeat(400)), 'the end']);
    expect(messages(await ask('get_logs', { ...users, limit: 1 }))).toEqual(['the end']);
  });
});

describe('metrics', () => {
  test('come from the metrics API, once there is one', async () => {
    expect((await lab.call('get_metrics', payments)).body.detail).toContain('no metrics API');
    // A custom resource stands in for metrics-server, under the same path and the same RBAC.
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await lab.cluster.api.create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'pods.metrics.k8s.io', annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
      spec: {
        group: 'metrics.k8s.io',
        scope: 'Namespaced',
        names: { plural: 'pods', kind: 'PodMetrics' },
        versions: [{ name: 'v1beta1', served: true, storage: true, schema }],
      },
    });
    const path = '/apis/metrics.k8s.io/v1beta1';
    await waitFor('the metrics API', () => lab.cluster.api.succeeds(path));
    await lab.cluster.api.create(`${path}/namespaces/demo/pods`, {
      apiVersion: 'metrics.k8s.io/v1beta1',
      kind: 'PodMetrics',
      metadata: { name: await podOf('payment-service') },
      containers: [{ name: 'pay', usage: { cpu: '250000000n', memory: '1Mi' } }],
    });
    expect((await ask('get_metrics', payments)).usage).toMatchObject([
      {
        container: 'pay',
        cpuCores: { used: 0.25, request: 0.1, limit: null },
        memoryBytes: { used: 2 ** 20 },
      },
    ]);
  });

  test('come from a named query, whose parameters stay data', async () => {
    const question = {
      namespace: 'demo',
      query: 'errors',
      name: 'a.*',
      parameters: { code: '"} or up{x="$name\\' },
    };
    expect((await ask('get_metrics', question)).series).toEqual([
      { labels: { url: '/pay?key=[redacted]' }, points: [{ at: '1970-01-01T00:01:00.000Z', value: 0.25 }] },
    ]);
    expect(lab.prometheus.asked.at(-1)).toMatchObject({
      login: 'Bearer reader',
      query: String.raw`sum(rate(errors{namespace="demo", pod=~"a\\.\\*-.*", code="\"} or up{x=\"$name\\"}[5m]))`,
    });
    const { series } = await ask('get_metrics', { namespace: 'demo', query: 'all', since: '1h' });
    expect(series[0].points.map(({ value }) => value)).toEqual([1, null]);

    expect((await lab.call('get_metrics', { namespace: 'demo', query: 'up' })).status).toBe(422);
    for (const parameters of [{}, { code: '1', namespace: 'kube-system' }])
      expect((await lab.call('get_metrics', { ...question, parameters })).status).toBe(400);
    expect(lab.prometheus.asked).toHaveLength(2);
  });

  test.each([
    'up',
    'up{namespace=~"$namespace"}',
    'rate(up{namespace="$namespace"}[$window])',
    'up{namespace="$namespace", pod=\'$name\'}',
    'label_replace(up{namespace="$namespace"}, "a", "$name", "b", ".*")',
  ])('the configuration rejects %s', (query) => {
    expect(() => parseConfig(JSON.stringify({ metrics: { queries: [{ name: 'q', query }] } }))).toThrow(
      /matcher/,
    );
  });
});

test('no canary reached a reply, and the API server saw only reads', async () => {
  await ask('list_resources', { namespace: 'shared', name: 'ours' });
  await ask('list_resources', { namespace: 'demo', name: 'settings' });
  const said = lab.replies.join('\n');
  for (const canary of [...Object.values(CANARIES), btoa(CANARIES.secret), 'last-applied'])
    expect(said).not.toContain(canary.slice(0, 16));

  const events = lab.cluster.auditEvents().filter(({ user }) => user.username === lab.cluster.usernames.app);
  expect(new Set(events.map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
  const read = events.flatMap(({ objectRef }) => objectRef ?? []);
  expect(new Set(read.map(({ namespace }) => namespace))).toEqual(new Set(['demo', 'shared']));
  expect(read.filter(({ resource }) => resource === 'secrets')).toEqual([]);
  expect(read.some(({ subresource }) => subresource === 'log')).toBe(true);
});
