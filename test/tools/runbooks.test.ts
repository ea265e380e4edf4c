import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { findingsOf } from '../../src/tools/runbooks/preconditions.ts';
import { matchAlert } from '../../src/tools/runbooks/runbooks.ts';
import { openBase } from '../../src/flows/base.ts';
import { Repository } from '../../src/git/repository.ts';
import { assertRunbooksAreIntents } from '../../src/intent/runbook.ts';
import { fingerprintOf } from '../../src/intent/alert.ts';
import { ProvisoError } from '../../src/util/errors.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { eventually } from '../support/github.ts';

// The tests follow one another.
let lab, app, person;
const CONFIG = '.github/proviso.yml';
const ROUTE = 'POST /v1/alerts?repository=acme/gitops';
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const change = (action, more = '') =>
  `{ changes: [{ action: k8s.${action}, namespace: demo, name: '{{ labels.service }}'${more} }] }`;
const ADDED = `
  - { name: other, tokenSha256: '${sha256('other')}', targets: [demo], namespaces: [demo], proposalsPerHour: 0 }
  - { name: outsider, tokenSha256: '${sha256('outsider')}', targets: [shop], namespaces: [shop] }
runbooks:
  - name: undo
    trigger: payment-decline-rate-high
    labels: { severity: critical }
    preconditions: [{ check: merged, within: 2d }]
    intent: ${change('rollout_undo')}
  - { name: just-merged, trigger: JustMerged, preconditions: [{ check: merged, within: 30m }], intent: ${change('rollout_undo')} }
  - { name: live, trigger: JustDeployed, preconditions: [{ check: deployed, within: 30m }], intent: ${change('rollout_undo')} }
  - { name: grow, trigger: QueueLong, intent: ${change('scale', ', replicas: 3')} }
  - { name: huge, trigger: Flood, intent: ${change('scale', ', replicas: 60')} }
  - { name: one, trigger: Slow, intent: ${change('scale', ', replicas: 4')} }
  - { name: two, trigger: slow, intent: ${change('rollout_restart')} }
  - { name: note, trigger: Note, intent: ${change('set_env', ", env: { NOTE: '{{ labels.note }}' }")} }
`;
beforeAll(async () => {
  ({ app, person } = lab = await startAppWithoutCluster());
});
afterAll(() => lab?.stop());

function alert(alertname, more = {}, rest = {}): any {
  const labels = { alertname, service: 'payment-service', severity: 'critical', ...more };
  return {
    status: 'firing',
    labels,
    annotations: { summary: 'Declines rose' },
    startsAt: '2026-01-02T03:41:26.739266876+01:00',
    endsAt: '0001-01-01T00:00:00Z',
    generatorURL: 'http://prometheus.example.com:9090/graph?g0.expr=declines+%3E+0&g0.tab=1',
    fingerprint: fingerprintOf({ status: 'firing', labels }),
    ...rest,
  };
}
const resolved = (one) => ({ ...one, status: 'resolved', endsAt: '2026-01-02T03:05:00Z' });
const payload = (alerts) => ({
  version: '4',
  groupKey: '{}:{severity="critical"}',
  truncatedAlerts: 0,
  status: alerts.some(({ status }) => status === 'firing') ? 'firing' : 'resolved',
  receiver: 'proviso',
  groupLabels: { severity: 'critical' },
  commonLabels: { severity: 'critical' },
  commonAnnotations: {},
  externalURL: 'http://alertmanager.example.com:9093',
  alerts,
});
const send = async (...alerts) => (await app.send(ROUTE, payload(alerts))).body.alerts;
const sendAs = (token, ...alerts) => app.send(ROUTE, payload(alerts), { authorization: `Bearer ${token}` });
const preview = (body) => app.send('POST /v1/previews', { repository: 'acme/gitops', ...body });
const cardSays = (number, text) => eventually(async () => expect(await person.card(number)).toContain(text));
const DECLINES = alert('PaymentDeclineRateHigh');

test('without runbooks, an alert is told so', async () => {
  expect((await send(DECLINES))[0].problem.detail).toContain('The configuration has none.');
  await person.push('main', (read) => ({ [CONFIG]: read(CONFIG).trimEnd() + ADDED }));
});

test('the route is behind the gate, and described', async () => {
  expect((await sendAs('wrong', DECLINES)).status).toBe(401);
  expect((await app.send('POST /v1/alerts?repository=acme/other', payload([]))).status).toBe(401);
  expect((await app.send('POST /v1/alerts', payload([]))).body.detail).toContain('?repository=');
  expect((await app.send(ROUTE, { alerts: [{}] })).status).toBe(400);
  expect((await app.send(ROUTE, { alerts: [], truncatedAlerts: 2 })).body.warnings[0]).toContain('2 alerts');
  expect((await sendAs('outsider', DECLINES)).body.alerts[0].problem.rule).toBe('out-of-scope');
  const limited = await sendAs('other', alert('QueueLong'));
  expect([limited.status, limited.headers.has('retry-after')]).toEqual([429, true]);
  const { paths } = (await app.send('GET /openapi.json')).body;
  expect(paths['/v1/alerts'].post.parameters[0]).toMatchObject({ name: 'repository', in: 'query' });
});

test('each alert of a group that opens nothing says why', async () => {
  const cases = [
    [alert('PaymentDeclineRate'), 'unmatched', /No runbook.*nearest trigger is `payment-decline-rate-high`/],
    [
      alert('PaymentDeclineRateHigh', { severity: 'info' }),
      'unmatched',
      /`severity` to be `critical`, but it is `info`/,
    ],
    [alert('Slow'), 'refused', /`one` and `two`, so none is used/],
    [alert('JustMerged'), 'refused', /last 30 minutes does not hold/],
    [alert('JustDeployed'), 'refused', /cannot be checked: Proviso has no access/],
    [alert('Flood'), 'refused', /max-affected-pods/],
    [alert('QueueLong', { service: '' }), 'refused', /the alert does not have/],
    [alert('QueueLong', { service: "a', replicas: 0" }), 'refused', /must be a Kubernetes name/],
    [alert('Note', { note: '{{ labels.service }}' }), 'refused', /a template could expand/],
  ] as const;
  const results = await send(...cases.map(([one]) => one));
  expect(results.map(({ outcome, problem }) => [outcome, problem.detail])).toEqual(
    cases.map(([, outcome, detail]) => [outcome, expect.stringMatching(detail)]),
  );
  expect([await person.pulls(), person.branches()]).toEqual([[], ['main']]);
});

test('an agent may cite an alert in place of changes', async () => {
  const { body } = await preview({ alert: { labels: DECLINES.labels } });
  expect(body.report.notes.join()).toMatch(/Warning.*holds/);
  const note = await preview({ alert: alert('Note', { note: 'a: b' }) });
  expect(note.body.report.facts.objects).toMatchObject([
    { fields: [{ path: expect.stringContaining('env[NOTE]') }] },
  ]);
  expect((await preview({ alert: DECLINES, ...scalePayments(3) })).body.detail).toContain('not both');
  expect((await preview({})).body.detail).toContain('`changes` is required');
  expect((await preview({ alert: resolved(DECLINES) })).body.rule).toBe('alert-resolved');
});

test('a firing opens one pull request, with its footprint, findings and both spellings', async () => {
  const [[first, over], [twin]] = await Promise.all([
    send(DECLINES, resolved(alert('Flood'))),
    send(DECLINES),
  ]);
  expect([first.outcome, twin.outcome].toSorted((a, b) => a.localeCompare(b))).toEqual([
    'proposed',
    'repeated',
  ]);
  expect(over).toMatchObject({ outcome: 'resolved', proposal: null });
  expect(first.proposal.report.facts.affectedPods).toBe(2);
  const { number } = first.proposal.pullRequest;
  await cardSays(number, 'holds: its pod template');
  const spellings = /Warning: alert `PaymentDeclineRateHigh` matches the trigger `payment-decline-rate-high`/;
  for (const text of [first.warnings[0], lab.logged.join(), await person.card(number)])
    expect(text).toMatch(spellings);

  const cited = await app.propose({
    alert: { labels: DECLINES.labels, startsAt: '2026-01-02T02:41:26.739Z' },
  });
  expect([cited.status, cited.body.id]).toEqual([200, first.proposal.id]);
  expect((await sendAs('other', DECLINES)).body.alerts[0]).toMatchObject({
    proposal: null,
    problem: { status: 409 },
  });
  expect((await sendAs('outsider', resolved(DECLINES))).body.alerts[0].outcome).toBe('refused');
  expect(await person.card(number)).not.toContain('resolved');

  await send(resolved(DECLINES));
  await cardSays(number, 'resolved at 2026-01-02');
  expect((await send(DECLINES))[0].outcome).toBe('repeated');
  expect(await person.pulls()).toHaveLength(1);
});

test('alerts for the same change share a card, which hears of their end after it is closed', async () => {
  const pods = ['a', 'b'].map((pod) => alert('QueueLong', { pod }));
  const [a, b] = await send(...pods);
  expect(b.proposal.id).toBe(a.proposal.id);
  const { number } = a.proposal.pullRequest;
  await send(resolved(pods[0]), pods[1]);
  await cardSays(number, 'Of its 2 alerts, 1 resolved.');
  await app.send(`DELETE /v1/proposals/${a.proposal.id}`);
  expect((await send(pods[1]))[0]).toMatchObject({ outcome: 'repeated', proposal: { state: 'closed' } });
  await send(resolved(pods[1]));
  await cardSays(number, 'All 2 alerts have resolved');
  expect(await person.card(number)).toMatch(/v1 -->$/);
  expect((await send({ ...pods[1], startsAt: '2026-01-03T00:00:00Z' }))[0].outcome).toBe('proposed');
});

test('a firing that arrives after its own end opens nothing', async () => {
  const late = alert('Note', { note: 'late' });
  expect((await send(resolved(late), late))[1].problem.rule).toBe('alert-resolved');
});

test("`deployed` goes by the cluster's latest revision", async () => {
  const repository = new Repository((await person.clone()).dir);
  const origin = { urls: [lab.github.publicCloneUrl], defaultBranches: ['main'] };
  const base = await openBase(repository, await repository.commit('HEAD'), origin);
  async function finding(revisions) {
    const cluster = { live: async (object) => object, revisions };
    const session: any = { base, agent: null, access: { basis: 'live', open: async () => cluster } };
    const match = matchAlert(session, alert('JustDeployed'));
    return (await findingsOf(session, match.runbook, match.alert, match.intent))[0];
  }
  const ago = (minutes) => async () => [
    { number: 25, startedAt: new Date(Date.now() - minutes * 60_000).toISOString() },
  ];
  expect(await finding(ago(10))).toMatchObject({ holds: true, text: expect.stringContaining('revision 25') });
  expect(await finding(ago(40))).toMatchObject({ holds: false, mayPassLater: false });
  expect(await finding(async () => [{ number: 25 }])).toMatchObject({ holds: false });
  const away = () => Promise.reject(new ProvisoError('unavailable', 'no answer'));
  expect(await finding(away)).toMatchObject({ holds: false, mayPassLater: true });
});

test('the card of a merged pull request says when its alert has resolved', async () => {
  const firing = alert('Note', { note: 'merged' });
  const [{ proposal }] = await send(firing);
  const tree = await person.clone(proposal.report.branch);
  await tree.transfer('push', '--quiet', 'origin', 'HEAD:main');
  await eventually(async () =>
    expect((await app.send(`GET /v1/proposals/${proposal.id}`)).body.state).toBe('merged'),
  );
  await send(resolved(firing));
  await cardSays(proposal.pullRequest.number, 'Alert `Note` resolved at');
});

test('a cluster that fails gets a 503, which Alertmanager retries', async () => {
  const server = createServer((_request, response) => response.writeHead(500).end('{}')).listen(
    0,
    '127.0.0.1',
  );
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as any).port}`,
    'insecure-skip-tls-verify': true,
  };
  const KUBECONFIG = join(lab.dir, 'kubeconfig');
  writeFileSync(
    KUBECONFIG,
    JSON.stringify({
      'current-context': 'a',
      clusters: [{ name: 'a', cluster }],
      users: [{ name: 'a', user: { token: 'a' } }],
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    }),
  );
  const replica = await lab.startReplica({ KUBECONFIG });
  const { status, body } = await replica.send(ROUTE, payload([alert('JustDeployed'), alert('Unknown')]));
  expect([status, body.detail]).toEqual([
    503,
    expect.stringMatching(/^1 of 2 alerts.*cannot be checked.*answered 500/),
  ]);
});

test("a missing fingerprint is worked out as in Prometheus's own tests", () => {
  const labels = { name: 'garland, briggs', fear: 'love is not enough' };
  expect(fingerprintOf({ status: 'firing', labels })).toBe('507a62d79ee76c9a');
});

test("a runbook's mistake is an error in the configuration", () => {
  expect(() =>
    assertRunbooksAreIntents(`runbooks:\n  - intent: ${change('scale', ', replica: 3')}`, []),
  ).toThrow(/proviso.yml:2: .*nearest known key is `replicas`/);
});
