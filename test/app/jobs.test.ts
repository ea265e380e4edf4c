import { generateKeyPair, SignJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';
import { tempDir } from '../support/repo.ts';
import { reroute } from '../support/review.ts';
import { runnerHere } from '../support/runner.ts';

let lab, app, person;
beforeAll(async () => ({ app, person } = lab = await startAppWithoutCluster()));
afterAll(() => lab?.stop());

const OVERLAY = 'apps/demo/kustomization.yaml';

// The same intent again would return the open proposal.
let tag = 0;
const anotherRelease = () => ({
  changes: [{ action: 'k8s.set_image', namespace: 'demo', name: 'payment-service', tag: `2.0.${++tag}` }],
});

async function proposal(intent: any = anotherRelease()) {
  const { result, ...job } = await nextJob(lab, app, () => app.propose(intent));
  const { report, pullRequest } = result.body;
  return { ...job, report, number: pullRequest.number, passing: passingResult(report) };
}

describe('evidence', () => {
  let job;
  beforeAll(async () => (job = await proposal()));
  const workflow = (file, ref) => `acme/gitops/.github/workflows/${file}@refs/heads/${ref}`;

  test.each([
    ['another workflow', { workflow_ref: workflow('other.yml', 'main') }, 'workflow_ref'],
    ["a branch's copy of the workflow", { workflow_ref: workflow('proviso.yml', 'feature') }, 'workflow_ref'],
    ['another ref', { ref: 'refs/heads/feature' }, 'ref'],
    ['another repository', { repository_id: '42' }, 'repository_id'],
    ['another run', { run_id: '42' }, 'run_id'],
    ['a second attempt', { run_attempt: '2' }, 'run_attempt'],
    ['another event', { event_name: 'push' }, 'event_name'],
  ])('from %s is rejected', async (_name, claims, named) => {
    for (const route of ['claim', 'result']) {
      expect(await job.post(route, job.passing, claims)).toMatchObject({
        status: 403,
        body: { detail: expect.stringContaining(`\`${named}\``) },
      });
    }
  });

  test('for another audience, or signed by a stranger, is rejected', async () => {
    expect((await job.post('result', job.passing, {}, 'https://other.example.com')).status).toBe(401);
    const genuine = await lab.github.actions.oidcToken(job.run, app.url);
    const [header, claims] = genuine
      .split('.', 2)
      .map((part) => JSON.parse(Buffer.from(part, 'base64url').toString()));
    const forged = await new SignJWT(claims)
      .setProtectedHeader(header)
      .sign((await generateKeyPair('RS256')).privateKey);
    for (const token of [forged, lab.seed.agentToken]) {
      expect(
        (
          await app.send(`POST /v1/jobs/${job.run.inputs.id}/result`, job.passing, {
            authorization: `Bearer ${token}`,
          })
        ).status,
      ).toBe(401);
    }
  });

  test('about other commits, without a dry-run, or with a verdict is rejected', async () => {
    const { passing } = job;
    expect((await job.post('result', { ...passing, head: passing.base })).status).toBe(409);
    expect((await job.post('result', { ...passing, facts: job.report.facts })).status).toBe(400);
    expect((await job.post('result', { ...passing, verdict: { decision: 'allow' } })).status).toBe(400);
    expect(await person.checks(job.number)).toMatchObject([{ conclusion: null }]);
  });

  test('from the run that the app started is taken once', async () => {
    expect((await job.post('result', job.passing)).status).toBe(200);
    expect((await person.checkBecomes(job.number, 'success')).output.title).toMatch(
      /^ALLOW · valid until .* UTC · .*Replaces 2 pods/,
    );
    expect((await job.post('result', job.passing)).status).toBe(200);
    expect((await job.post('result', { outcome: 'failed', reason: 'changed my mind' })).status).toBe(409);
  });
});

test('evidence for an older head is rejected, and the new head is judged for what it is', async () => {
  const old = await proposal(scalePayments(4));
  const current = await nextJob(lab, app, () =>
    person.push(old.report.branch, (read) => ({ [OVERLAY]: read(OVERLAY).replace('count: 4', 'count: 30') })),
  );
  expect(current.claim.subject.head).toBe(current.result);
  expect((await old.post('result', old.passing)).status).toBe(409);
  expect((await current.post('result', old.passing)).status).toBe(409);
  expect((await person.checkBecomes(old.number, 'failure')).output.title).toContain('28 pods');
  await eventually(async () =>
    expect(await person.card(old.number)).toMatch(/^[^\n]*Updates Deployment[^]*Someone has pushed/),
  );
});

test('evidence from an older dispatch is rejected', async () => {
  const old = await proposal();
  await old.post('result', { outcome: 'failed', reason: 'the runner lost its network' });
  const failed = await person.checkBecomes(old.number, 'failure');
  const current = await nextJob(lab, app, () => person.call(`POST /check-runs/${failed.id}/rerequest`));
  expect((await old.post('result', old.passing)).status).toBe(409);
  const options = { dir: tempDir(), github: lab.github, server: app.url, kubeconfig: '/nonexistent' };
  expect(await runnerHere(options).runCi(old.run)).toEqual({
    ok: true,
    log: expect.stringContaining('replaced'),
  });
  expect((await current.post('result', old.passing, { run_id: String(old.run.id) })).status).toBe(403);
  expect((await current.post('result', old.passing)).status).toBe(200);
  await person.checkBecomes(old.number, 'success');
});

test('a commit elsewhere leaves a pass standing; aiming the pull request elsewhere does not', async () => {
  const job = await proposal();
  const runs = lab.github.actions.runs.length;
  await person.push('main', { 'README.md': 'The shop.\n' });
  await job.post('result', job.passing);
  await person.checkBecomes(job.number, 'success');
  expect(lab.github.actions.runs).toHaveLength(runs);

  await (await person.clone()).transfer('push', 'origin', 'HEAD:refs/heads/release');
  await person.call(`PATCH /pulls/${job.number}`, { base: 'release' });
  expect((await person.checkBecomes(job.number, 'failure')).output.title).toContain('aimed at release');
});

test('an approval starts no run on fresh facts, and one on old facts', async () => {
  const { runs } = lab.github.actions;
  const approve = ({ number }) => person.call(`POST /pulls/${number}/reviews`, { event: 'APPROVE' });
  const fresh = await proposal(reroute());
  await fresh.post('result', fresh.passing);
  await person.checkBecomes(fresh.number, 'action_required');
  const before = runs.length;
  await approve(fresh);
  await person.checkBecomes(fresh.number, 'success');
  expect(runs).toHaveLength(before);

  const old = await proposal(reroute());
  const measuredAt = new Date(Date.now() - 16 * 60_000).toISOString();
  await old.post('result', { ...old.passing, facts: { ...old.passing.facts, measuredAt } });
  await person.checkBecomes(old.number, 'action_required');
  const again = await nextJob(lab, app, () => approve(old));
  await again.post('result', passingResult(old.report));
  await person.checkBecomes(old.number, 'success');
});

test('a pass is withdrawn when its facts expire', async () => {
  const job = await proposal();
  const almostExpired = new Date(Date.now() - (15 * 60 - 4) * 1000).toISOString();
  await job.post('result', { ...job.passing, facts: { ...job.passing.facts, measuredAt: almostExpired } });
  expect((await person.checkBecomes(job.number, 'action_required')).output.title).toMatch(/^EXPIRED/);
  await eventually(async () => expect(await person.card(job.number)).toContain('/proviso recheck'));
});

test('a run that ends without reporting fails the check, which links to it', async () => {
  lab.github.actions.setRunner(async () => ({ ok: false, log: 'no runner' }));
  const { number } = (await app.propose(anotherRelease())).body.pullRequest;
  const check = await person.checkBecomes(number, 'failure');
  expect(check.output.title).toContain('ended (failure) without reporting');
  expect(check.details_url).toMatch(/\/actions\/runs\/\d+$/);
  await eventually(async () => expect(await person.card(number)).toContain(`[CI run](${check.details_url})`));
});

test('a job that never reports fails the check at its deadline, and is too late after it', async () => {
  lab.github.actions.setRunner(() => new Promise(() => {}));
  await app.stop();
  app = await lab.startReplica({ PROVISO_JOB_TIMEOUT: '4s', PROVISO_DATA_DIR: app.settings.dataDir });
  const job = await proposal();
  const check = await person.checkBecomes(job.number, 'failure');
  expect(check.output.title).toContain('had not reported by');
  expect(check.details_url).toContain(`/actions/runs/${job.run.id}`);
  expect((await job.post('result', job.passing)).status).toBe(409);
});

test('without the workflow, the check fails and says so', async () => {
  await person.push('main', { '.github/workflows/proviso.yml': null });
  const { number } = (await app.propose(anotherRelease())).body.pullRequest;
  expect((await person.checkBecomes(number, 'failure')).output.title).toContain(
    '.github/workflows/proviso.yml could not be started',
  );
});
