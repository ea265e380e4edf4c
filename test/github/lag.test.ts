import { afterAll, beforeAll, expect, test } from 'vitest';
import { NO_LAG, SLOW_DAY } from '../../lab/github/lag.ts';
import { addRepository, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { jobOf, nextJob, passedProposal, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';

// Enterprise Server does not name the run of a dispatch, so the app has to find it.
let lab;
beforeAll(async () => (lab = await startAppWithoutCluster({}, { isEnterprise: true })));
afterAll(() => lab?.stop());

const statusesOf = (pattern) =>
  lab.github.requests.filter(({ path }) => pattern.test(path)).map(({ status }) => status);

test('a proposal passes with one run, though tokens and filtered lists lag', async () => {
  Object.assign(lab.github.lag, SLOW_DAY, { token: 600, run: 0 });
  const repo = await addRepository(lab, 'acme/slow');
  await passedProposal(repo, repo.app, scalePayments(3));
  expect(statusesOf(/^\/repos\/acme\/slow$/)).toContain(401);
  expect(statusesOf(/slow.*dispatches$/)).toEqual([204]);
  expect((await repo.person.call('GET /actions/runs?event=workflow_dispatch')).body.total_count).toBe(0);
});

test('a dispatch that GitHub accepted is not repeated, however late its run shows', async () => {
  Object.assign(lab.github.lag, NO_LAG, { run: Infinity });
  const { runs } = lab.github.actions;
  await lab.app.propose(scalePayments(3));
  const { dispatchedAt } = await eventually(() => ({ dispatchedAt: runs[0].dispatchedAt }));
  const job = jobOf(lab, lab.app, runs[0]);
  // Each claim has the app look for the run. A lost dispatch would be sent again after five seconds.
  await eventually(async () => {
    expect((await job.post('claim')).status).toBe(503);
    expect(Date.now() - dispatchedAt).toBeGreaterThan(6000);
  });
  lab.github.lag.run = 0;
  await eventually(async () => expect((await job.post('claim')).status).toBe(200));
  expect(runs).toHaveLength(1);
});

test('a 404 for a run that was just dispatched does not end its job', async () => {
  const job = await nextJob(lab, lab.app, () => lab.app.propose(scalePayments(4)));
  const { pullRequest, report } = job.result.body;
  lab.github.lag.run = Infinity;
  await lab.person.call(`POST /issues/${pullRequest.number}/comments`, { body: '/proviso help' });
  await eventually(() => expect(statusesOf(new RegExp(`runs/${job.run.id}$`))).toContain(404));
  expect((await job.post('result', passingResult(report))).status).toBeLessThan(300);
  await lab.person.checkBecomes(pullRequest.number, 'success');
});
