import nock from 'nock';
import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';
import { reroute } from '../support/review.ts';
import { newDatabase } from '../support/stores.ts';

let lab, person, sql;
beforeAll(async () => {
  const DATABASE_URL = await newDatabase();
  ({ person } = lab = await startAppWithoutCluster({ DATABASE_URL }));
  sql = new Client(DATABASE_URL);
  await sql.connect();
});
afterAll(() => Promise.all([lab?.stop(), sql?.end()]));

const sweepNow = () =>
  sql.query("update pgboss.job set start_after = now() where name = 'sweep' and state = 'created'");

async function awaitingApproval() {
  const job = await nextJob(lab, lab.app, () => lab.app.propose(reroute()));
  const { id, report } = job.result.body;
  await job.post('result', passingResult(report));
  const { number } = (await lab.app.send(`GET /v1/proposals/${id}`)).body.pullRequest;
  await person.checkBecomes(number, 'action_required');
  const reviews = `/pulls/${number}/reviews`;
  return {
    id,
    number,
    report,
    approve: async () => (await person.call(`POST ${reviews}`, { event: 'APPROVE' })).body.id,
    dismiss: (review) => person.call(`PUT ${reviews}/${review}/dismissals`, { message: 'No.' }),
  };
}

test("a merge group's pass is withdrawn with its approval, even if no webhook says so", async () => {
  const pull = await awaitingApproval();
  const review = await pull.approve();
  await person.checkBecomes(pull.number, 'success');
  const group = await nextJob(lab, lab.app, () => lab.github.enqueue(pull.number));
  const becomes = (conclusion) =>
    eventually(async () => {
      await sweepNow();
      const { body } = await person.call(`GET /commits/${group.result}/check-runs`);
      expect(body.check_runs).toMatchObject([{ conclusion }]);
    });
  await group.post('result', passingResult({ ...group.claim.subject, facts: pull.report.facts }));
  await becomes('success');
  lab.github.webhooks.hold();
  await pull.dismiss(review);
  await becomes('action_required');
  await person.call(`PATCH /pulls/${pull.number}`, { state: 'closed' });
  await eventually(async () => {
    await sweepNow();
    expect((await sql.query('select id from proviso.work_items where not is_finished')).rows).toEqual([]);
  });
  lab.github.webhooks.release();
});

test('a pass that a frozen replica writes late is taken back', async () => {
  const pull = await awaitingApproval();
  const held = Promise.withResolvers<() => Promise<Response>>();
  nock(lab.github.api, { allowUnmocked: true })
    .patch(/check-runs/)
    .reply(async (request) => {
      const [headers, body] = [
        { authorization: request.headers.get('authorization')! },
        await request.text(),
      ];
      held.resolve(() => fetch(request.url, { method: 'PATCH', headers, body }));
      return new Promise(() => undefined);
    });
  const review = await pull.approve();
  const sendLate = await held.promise;
  // The queue takes the replica for dead, and a later run sees the dismissal.
  await sql.query("delete from pgboss.job where name = 'reconcile' and state = 'active'");
  await pull.dismiss(review);
  await eventually(async () => {
    const { rows } = await sql.query('select check_may_be_green from proviso.work_items where id = $1', [
      pull.id,
    ]);
    expect(rows).toEqual([{ check_may_be_green: false }]);
  });
  expect(await (await sendLate()).json()).toMatchObject({ conclusion: 'success' });
  await sweepNow();
  await person.checkBecomes(pull.number, 'action_required');
});
