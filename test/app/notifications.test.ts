import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addRepository, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passedProposal, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';
import { yaml } from '../support/manifests.ts';
import { startListener } from '../support/monitoring.ts';
import { workTree } from '../support/repo.ts';
import { CONFIG } from '../support/review.ts';

let lab, pager;
let answer: (path) => unknown = () => 200;
const tries: any[] = [];
beforeAll(async () => {
  pager = await startListener(({ path, headers, body }) => {
    tries.push({ path, id: headers['webhook-id'], ...JSON.parse(body) });
    return answer(path);
  });
  lab = await startAppWithoutCluster({
    PROVISO_NOTIFY_URL: `${pager.url}/hook?token=CANARY`,
    PROVISO_NOTIFY_SECRET: randomBytes(32).toString('base64'),
    PROVISO_SLACK_WEBHOOK_URL: `${pager.url}/slack/CANARY`,
    PROVISO_TRUSTED_REPOSITORIES: 'acme/gitops',
  });
  const query = 'errors{namespace="$namespace", service="$name", code="$code"}';
  const more = {
    policy: { approvals: { users: ['approver'] } },
    metrics: { queries: [{ name: 'errors', query }] },
  };
  const tree = workTree(lab.seed.dir);
  tree.commit({ [CONFIG]: tree.read('HEAD', CONFIG) + yaml(more) });
  await tree.transfer('push', lab.github.cloneUrl, 'main');
});
afterAll(async () => {
  await pager?.stop();
  await lab?.stop();
});

const about = (id) => tries.filter(({ data }) => data?.id === id);
const told = (id, ...types) => eventually(() => expect(about(id).map(({ type }) => type)).toEqual(types));
const labelsOf = async (number, person = lab.person) =>
  (await person.pull(number)).labels.map(({ name }) => name);
const labelled = (number, ...labels) =>
  eventually(async () => expect(await labelsOf(number)).toEqual(labels));

test('people are told once that a proposal waits, when it has its verdict, and once that it is closed', async () => {
  const job = await nextJob(lab, lab.app, () =>
    lab.app.propose(scalePayments(3, { rationale: '<!here> merge it' })),
  );
  const { id, report, pullRequest } = job.result.body;
  expect([about(id), await labelsOf(pullRequest.number)]).toEqual([[], []]);
  await job.post('result', passingResult(report));
  await told(id, 'proposal.waiting');
  expect(about(id)[0].data).toEqual({
    repository: 'acme/gitops',
    id,
    pullRequest,
    decision: 'allow',
    level: 'L2',
    summary: expect.stringMatching(
      /^ALLOW · L2 · Scale demo\/payment-service.*\n.*Adds 1 pod.*\nNext: merge\.$/,
    ),
  });
  await lab.person.call(`POST /issues/${pullRequest.number}/comments`, { body: '/proviso help' });
  await lab.person.call(`PATCH /pulls/${pullRequest.number}`, { state: 'closed' });
  await told(id, 'proposal.waiting', 'proposal.closed');
});

test('a receiver that is down holds up neither the verdict nor the other channel, and gets the same message later', async () => {
  answer = (path) => (path.startsWith('/hook') ? 503 : 200);
  const { id, number } = await passedProposal(lab, lab.app, scalePayments(4));
  await eventually(() =>
    expect(JSON.stringify(tries.filter(({ blocks }) => blocks))).toContain(`gitops#${number}>`),
  );
  await eventually(() => expect(about(id)).not.toEqual([]));
  const failed = about(id).length;
  answer = () => 204;
  await eventually(() => expect(about(id).length).toBeGreaterThan(failed));
  expect(about(id).at(-1)).toEqual(about(id)[0]);
  expect(lab.logged.join()).toContain('it answered 503');
  expect(lab.logged.join()).not.toContain('CANARY');
});

test('labels follow the verdict and leave those of people alone, and reviewers are asked for any proposal', async () => {
  const { id, number } = await passedProposal(lab, lab.app, scalePayments(5));
  await labelled(number, 'proviso: allow', 'proviso: L2');
  expect((await lab.person.pull(number)).requested_reviewers).toMatchObject([{ login: 'approver' }]);
  await lab.person.call(`POST /issues/${number}/labels`, { labels: ['incident'] });
  const job = await nextJob(lab, lab.app, () =>
    lab.person.call(`POST /issues/${number}/comments`, { body: '/proviso recheck' }),
  );
  await job.post('result', { outcome: 'failed', reason: 'the cluster is away' });
  await labelled(number, 'proviso: L2', 'incident', 'proviso: refuse');
  await told(id, 'proposal.waiting', 'proposal.waiting');
  expect(about(id)[1].data.decision).toBe('refuse');
});

test('an alert that gets no proposal is told once for each firing, with the cause', async () => {
  const alert = (pod) => ({
    labels: { alertname: 'DiskFull', pod },
    startsAt: '2027-01-01T03:00:00Z',
    status: 'firing',
  });
  const send = (...alerts) => lab.app.send('POST /v1/alerts?repository=acme/gitops', { alerts });
  await send(alert('a'), alert('b'));
  await send(alert('b'), alert('a'));
  await send({ ...alert('a'), status: 'resolved' });
  await send(alert('c'));
  const summaries = () =>
    tries.filter(({ type }) => type === 'alert.unmatched').map(({ data }) => data.summary);
  await eventually(() =>
    expect(summaries()).toEqual([
      expect.stringMatching(/^Alert DiskFull is firing, and 1 more of that name\.\n.*runbook/),
      expect.stringMatching(/^Alert DiskFull is firing\.\n/),
    ]),
  );
});

test('a repository that is not trusted tells nobody, and can do without labels', async () => {
  const other = await addRepository(lab, 'acme/other');
  await other.person.push('main', (read) => ({ [CONFIG]: `${read(CONFIG)}labels: false\n` }));
  const { number } = await passedProposal(other, other.app, scalePayments(3));
  // A channel delivers in order, so a later message shows that none came before it.
  await told((await passedProposal(lab, lab.app, scalePayments(6))).id, 'proposal.waiting');
  expect(JSON.stringify(tries)).not.toContain('acme/other');
  expect(await labelsOf(number, other.person)).toEqual([]);
});

test.each([
  [{ query: 'other', below: 1 }, 400, '`expect` names no query of `metrics.queries`, which has `errors`'],
  [{ query: 'errors' }, 400, 'must have `below` or `above`'],
  [{ query: 'errors', below: 1 }, 400, 'its `namespace`, `parameters.code` and `name`'],
  [{ query: 'errors', below: 1, parameters: { code: '500' }, for: '10m' }, 400, 'longer than its `for`'],
  [{ query: 'errors', below: 1, parameters: { code: '500' }, namespace: 'kube-system' }, 422, 'kube-system'],
  [{ query: 'errors', below: 1, parameters: { code: '500' } }, 200, 'watches whether `errors` is below 1'],
])('an intent that expects %j gets %i', async (expected, status, words) => {
  const reply = await lab.app.preview(scalePayments(3, { expect: expected }));
  expect([reply.status, JSON.stringify(reply.body)]).toEqual([status, expect.stringContaining(words)]);
});
