// A night on real parts. Only GitHub and the kubelet are stand-ins, and an exporter speaks for pods that run no program.
import { createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { freePort } from '../../lab/process/service.ts';
import { REPOSITORY } from '../../lab/seed/repository.ts';
import { startWorld } from '../../lab/world.ts';
import { agentOf } from '../support/app.ts';
import { proviso } from '../support/cli.ts';
import { eventually } from '../support/github.ts';
import { yaml } from '../support/manifests.ts';
import { startAlertmanager, startListener, startPrometheus } from '../support/monitoring.ts';
import { aroundMerges, CONFIG } from '../support/outcome.ts';

const OVERLAY = 'apps/demo/kustomization.yaml';
const [GOOD, BAD] = ['1.9.0', '1.10.0'];
const SECRET = randomBytes(32);

const rules = [
  { alert: 'PaymentDeclineRateHigh', expr: 'decline_ratio > 0.1', for: '2s' },
  { alert: 'NobodyPlannedForThis', expr: 'decline_ratio > 0.1' },
];
const settings = {
  metrics: {
    queries: [{ name: 'declines', query: 'decline_ratio{namespace="$namespace", service="$name"}' }],
  },
  runbooks: [
    {
      name: 'undo-bad-release',
      trigger: 'PaymentDeclineRateHigh',
      preconditions: [{ check: 'deployed', within: '30m' }],
      intent: {
        expect: { query: 'declines', below: 0.05, for: '3s' },
        changes: [
          { action: 'k8s.rollout_undo', namespace: '{{ labels.namespace }}', name: '{{ labels.service }}' },
        ],
      },
    },
  ],
};

let lab, world, team, agent;
let hasCustomers = false;
const received: any[] = [];
const arrived = (path, matches) =>
  eventually(() => {
    const found = received.find((one) => one.path === path && matches(JSON.parse(one.body)));
    if (!found) throw new Error(`only these have arrived: ${received.map(({ body }) => body).join('\n')}`);
    return { ...found, json: JSON.parse(found.body) };
  });
const event = (type) => arrived('/hook', (json) => json.type === type);

async function images() {
  const { items } = await world.cluster.api.get(
    '/api/v1/namespaces/demo/pods?labelSelector=app=payment-service',
  );
  return items.map(({ spec }) => spec.containers[0].image.split(':').at(-1));
}

/** A pod of the bad release is ready, and declines four payments in ten. Any other declines one in a hundred. */
async function metrics() {
  const all = hasCustomers ? await images() : [];
  const declined = all.reduce((sum, tag) => sum + (tag === BAD ? 40 : 1), 0);
  return all.length === 0
    ? ''
    : `decline_ratio{namespace="demo",service="payment-service"} ${declined / all.length / 100}\n`;
}

async function deploy(tag, change) {
  await world.argocd.waitForSync(await team.person.push('main', change));
  await eventually(async () => expect(await images()).toEqual(Array(20).fill(tag)));
  await world.cluster.kubectl(['-n', 'demo', 'rollout', 'status', 'deployment/payment-service']);
}

beforeAll(async () => {
  lab = await assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-night-');
    const pager = own(await startListener((request) => void received.push(request)));
    const exporter = own(await startListener(metrics));
    // Each of the three needs the address of another, so Alertmanager's is chosen first.
    const port = await freePort();
    const alertmanager = `127.0.0.1:${port}`;
    const prometheus = own(
      await startPrometheus(join(dir, 'prometheus'), { scrapes: exporter.address, rules, alertmanager }),
    );
    world = own(
      await startWorld({
        appEnv: {
          PROVISO_PROMETHEUS_URL: prometheus.url,
          PROVISO_NOTIFY_URL: `${pager.url}/hook`,
          PROVISO_NOTIFY_SECRET: `whsec_${SECRET.toString('base64')}`,
          PROVISO_SLACK_WEBHOOK_URL: `${pager.url}/slack`,
        },
      }),
    );
    const url = `${world.app.url}/v1/alerts?repository=${REPOSITORY}`;
    own(await startAlertmanager(join(dir, 'alertmanager'), { port, url, token: world.agentToken }));
    return {};
  });
  [team, agent] = [aroundMerges(world), agentOf(world.app.url, world.agentToken)];
});
afterAll(() => lab?.stop());

test('from a bad release on 20 replicas to its recovery, a person approves and merges, and does nothing else', async () => {
  await deploy(GOOD, (read) => ({
    [CONFIG]: `${read(CONFIG)}${yaml(settings)}`,
    [OVERLAY]: read(OVERLAY).replace('count: 2', 'count: 20'),
  }));
  await deploy(BAD, (read) => ({ [OVERLAY]: read(OVERLAY).replace(GOOD, BAD) }));
  hasCustomers = true;

  const { json, headers, body } = await event('proposal.waiting');
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  expect(headers['webhook-signature']).toBe(
    `v1,${createHmac('sha256', SECRET).update(signed).digest('base64')}`,
  );
  expect(json.data).toMatchObject({ repository: REPOSITORY, decision: 'needs-approval', level: 'L2' });
  expect(json.data.summary).toMatch(
    /^NEEDS APPROVAL · L2 · Roll back demo\/payment-service\n.*1\.10\.0 → .*1\.9\.0.*Replaces 20 pods/,
  );
  const { number, url } = json.data.pullRequest;
  await arrived('/slack', ({ blocks }) => blocks[0].text.text.includes(`<${url}|`));
  expect(await team.person.card(number)).toContain('watches whether `declines` is below 0.05');

  await team.person.call(`POST /pulls/${number}/reviews`, { event: 'APPROVE' });
  await team.merge(number);

  expect((await event('outcome.applied')).json.data.summary).toContain(
    'predicted 20, observed 20. The metric recovered',
  );
  expect(await team.comment(number)).toContain(
    '**The metric recovered:** `declines` was 0.4 at the merge and is 0.01',
  );
  expect(await images()).toEqual(Array(20).fill(GOOD));
  await eventually(async () =>
    expect(await team.person.card(number)).toMatch(/PaymentDeclineRateHigh.* resolved at/),
  );
  const types = received.filter(({ path }) => path === '/hook').map((one) => JSON.parse(one.body).type);
  expect(types).toEqual(['alert.unmatched', 'proposal.waiting', 'proposal.merged', 'outcome.applied']);
  const byPeople = world.github.requests.filter(
    ({ actor, method }) => actor === 'approver' && method !== 'GET',
  );
  expect(byPeople.map(({ path }) => path.split('/').at(-1))).toEqual(['reviews', 'merge']);
}, 300_000);

test('an agent reads the same metric, now and over the night', async () => {
  const ask = async (more) => {
    const question = {
      repository: REPOSITORY,
      namespace: 'demo',
      name: 'payment-service',
      query: 'declines',
    };
    return (await agent.send('POST /v1/tools/get_metrics', { ...question, ...more })).body.series;
  };
  expect(await ask({})).toMatchObject([
    { labels: { service: 'payment-service' }, points: [{ value: 0.01 }] },
  ]);
  expect((await ask({ since: '2m' }))[0].points.map(({ value }) => value)).toContain(0.4);
  expect(await ask({ name: 'x"} or vector(1) #' })).toEqual([]);
});

test('a change that does not bring its metric back says so', async () => {
  const { body } = await agent.propose({
    expect: { query: 'declines', name: 'payment-service', below: 0.001, within: '2s' },
    changes: [{ action: 'k8s.scale', namespace: 'demo', name: 'user-service', replicas: 2 }],
  });
  await team.merge(body.pullRequest.number);
  await eventually(async () =>
    expect(await team.comment(body.pullRequest.number)).toContain('**The metric did not recover:**'),
  );
});

test('the report sums the night up', async () => {
  const { stdout } = await proviso(['report', '--since', '1d', '--format', 'json'], { env: team.env });
  expect(JSON.parse(stdout)).toMatchObject({
    agents: [{ agent: 'sre-agent', proposed: 2, applied: 2 }],
    predictions: { held: 2, missed: 0 },
    metrics: { recovered: 1, notRecovered: 1 },
    overrides: [],
  });
});
