import nock from 'nock';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { addRepository, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { jobOf, nextJob, passedProposal, passingResult } from '../support/ci.ts';
import { failOnce } from '../support/github-faults.ts';
import { eventually } from '../support/github.ts';

let lab, app, person;
beforeAll(async () => ({ app, person } = lab = await startAppWithoutCluster()));
afterEach(() => nock.cleanAll());
afterAll(() => lab?.stop());

const FAULTS = {
  'a 502': { status: 502 },
  'a 502 after taking effect': { status: 502, takesEffect: true },
  'a secondary rate limit': { status: 403, headers: { 'retry-after': '1' } },
  'a spent primary limit': {
    status: 429,
    headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' },
  },
};

const WRITES = [
  ['POST', /\/pulls$/],
  ['POST', /\/comments$/],
  ['POST', /\/check-runs$/],
  ['POST', /\/dispatches$/],
  ['PATCH', /\/comments\/\d+$/],
  ['PATCH', /\/check-runs\/\d+$/],
] as const;

test.each(Object.keys(FAULTS))('%s on every write causes no duplicate', async (fault) => {
  const { runs } = lab.github.actions;
  const [pullsBefore, runsBefore] = [(await person.pulls()).length, runs.length];
  const faults = WRITES.map(([method, path]) => failOnce(lab.github, method, path, FAULTS[fault]));

  const accepted = await app.propose(scalePayments(4), fault);
  expect([accepted.status, accepted.body.pullRequest]).toEqual([202, null]);
  await eventually(async () => {
    const reply = await jobOf(lab, app, runs[runsBefore]).post('result', passingResult(accepted.body.report));
    expect(reply.status).toBeLessThan(500);
    expect(faults.slice(0, 4).every((scope) => scope.isDone())).toBe(true);
  });
  const { number } = (await app.propose(scalePayments(4), fault)).body.pullRequest;
  await person.checkBecomes(number, 'success');

  expect(nock.pendingMocks()).toEqual([]);
  expect(await person.pulls()).toHaveLength(pullsBefore + 1);
  expect(await person.comments(number)).toMatchObject([{ body: expect.stringMatching(/^\*\*ALLOW/) }]);
  expect(await person.checks(number, 'all')).toHaveLength(1);
  expect(runs).toHaveLength(runsBefore + 1);
  await app.send(`DELETE /v1/proposals/${accepted.body.id}`);
  await eventually(() => expect(person.branches()).toEqual(['main']));
});

test('while GitHub is away the answer is 503, and nothing is accepted', async () => {
  const branches = person.branches();
  lab.github.failGit(() => new Response('', { status: 502 }));
  const reply = await app.propose(scalePayments(4), 'away');
  expect([reply.status, reply.headers.has('retry-after')]).toEqual([503, true]);
  expect(person.branches()).toEqual(branches);
  lab.github.failGit();
  expect((await app.propose(scalePayments(4), 'away')).status).toBe(201);
});

test('a read that fails once is repeated at once, and an unchanged read is answered 304', async () => {
  const { requests } = lab.github;
  const from = requests.length;
  failOnce(lab.github, 'GET', /\/pulls\?head=/, FAULTS['a 502']);
  const gitFaults = [new Response('', { status: 502 })];
  lab.github.failGit(() => gitFaults.pop());
  const { status, body } = await app.propose(scalePayments(5));
  expect([status, nock.pendingMocks(), gitFaults]).toEqual([201, [], []]);
  const { number } = body.pullRequest;
  await person.call(`POST /issues/${number}/comments`, { body: '/proviso help' });
  await eventually(() => expect(requests.slice(from).filter((one) => one.status === 304)).not.toEqual([]));
});

test('an approval counts for a card that arrived, though its write seemed to fail', async () => {
  const patch = { spec: { template: { spec: { securityContext: { runAsUser: 1001 } } } } };
  const changes = [{ action: 'k8s.patch', namespace: 'demo', name: 'payment-service', patch }];
  const job = await nextJob(lab, app, () => app.propose({ changes }));
  const { pullRequest, report } = job.result.body;
  const meanwhile = () => person.call(`POST /pulls/${pullRequest.number}/reviews`, { event: 'APPROVE' });
  failOnce(lab.github, 'PATCH', /\/comments\/\d+$/, { status: 502, takesEffect: true, meanwhile });

  await job.post('result', passingResult(report));
  await person.checkBecomes(pullRequest.number, 'success');
  expect(nock.pendingMocks()).toEqual([]);
});

test.each([401, 404])(
  'a new token that is answered %i at first is waited for, and not replaced',
  async (status) => {
    const other = await addRepository(lab, `acme/lagging-${status}`);
    const tokens = () => lab.github.requests.filter(({ path }) => path.endsWith('/access_tokens')).length;
    const before = tokens();
    failOnce(lab.github, 'GET', `/repos/acme/lagging-${status}`, { status });
    expect((await other.app.preview(scalePayments(3))).status).toBe(200);
    expect([nock.pendingMocks(), tokens() - before]).toEqual([[], 1]);
  },
);

test('while Git fails, a pass that is older than the store is withdrawn', async () => {
  const { number } = await passedProposal(lab, app, scalePayments(6), 'older');
  lab.github.webhooks.hold();
  await app.stop();
  lab.github.failGit(() => new Response('', { status: 429, headers: { 'retry-after': '1' } }));
  app = await lab.startReplica();
  expect((await person.checkBecomes(number, 'action_required')).output.title).toContain('not be confirmed');
});
