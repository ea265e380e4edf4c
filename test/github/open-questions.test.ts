import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { rulesetOf } from '../../lab/github/rules.ts';
import { mergeOf } from '../../src/github/pulls.ts';
import { addRepository, installedRepo, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passedProposal, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';

let lab;
beforeAll(async () => (lab = await startAppWithoutCluster()));
afterAll(() => lab?.stop());

describe.each([true, false])('where GitHub answers each open question with %s', (answer) => {
  let repo;
  let proposal;
  beforeAll(async () => {
    for (const question of Object.keys(lab.github.answers)) lab.github.answers[question] = answer;
    repo = await addRepository(lab, `acme/${answer}`);
    repo.github.admin.rulesets.push(rulesetOf('Signed', { type: 'required_signatures' }));
    proposal = await passedProposal(repo, repo.app, scalePayments(3));
  });
  const say = async (body) =>
    (await repo.person.call(`POST /issues/${proposal.number}/comments`, { body })).body;
  async function pass({ claim: { subject }, post }) {
    const { facts } = (await repo.app.send(`GET /v1/proposals/${proposal.id}`)).body.report;
    await post('result', passingResult({ ...subject, facts }));
  }

  test("the card says whether the app's key could merge", async () => {
    expect((await repo.person.card(proposal.number)).includes('key may bypass')).toBe(answer);
  });

  test('a pass that has become pending lets nobody merge', async () => {
    const job = await nextJob(repo, repo.app, () => say('/proviso recheck'));
    await repo.person.checkBecomes(proposal.number, null);
    expect((await repo.person.call(`PUT /pulls/${proposal.number}/merge`, {})).status).toBe(405);
    await pass(job);
    await repo.person.checkBecomes(proposal.number, 'success');
  });

  test('a command that was edited is refused, and one that has a reaction is not', async () => {
    const { person, github } = repo;
    github.webhooks.hold();
    const [liked, edited] = [await say('/proviso liked'), await say('/proviso before')];
    await person.call(`POST /issues/comments/${liked.id}/reactions`, { content: '+1' });
    await person.call(`PATCH /issues/comments/${edited.id}`, { body: '/proviso edited' });
    await github.webhooks.release();
    await eventually(async () =>
      expect((await person.comments(proposal.number)).slice(-2).map(({ body }) => body)).toEqual([
        expect.stringContaining('there is no command `liked`'),
        expect.stringContaining('the comment was edited'),
      ]),
    );
  });

  test('a merge group gets its check, and the merge is the act of whoever queued it', async () => {
    repo.github.admin.rulesets.push(rulesetOf('Queue', { type: 'merge_queue' }));
    await pass(await nextJob(repo, repo.app, () => repo.github.enqueue(proposal.number, 'approver')));
    const installed = await installedRepo(lab, repo.github);
    await eventually(async () => expect((await mergeOf(installed, proposal.number))?.by).toBe('approver'));
  });

  test('a proposal can be signed just after a workflow has changed', async () => {
    await repo.person.push('main', { '.github/workflows/other.yml': 'on: push\n' });
    expect((await repo.app.propose(scalePayments(4))).status).toBe(201);
  });
});
