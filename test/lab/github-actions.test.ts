import { createRemoteJWKSet, jwtVerify } from 'jose';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { type Fixture, startFixture } from './github-fixture.ts';

let lab: Fixture;
beforeAll(async () => void (lab = await startFixture()), 30_000);
afterAll(() => lab.stop());

const NEWEST = { 'x-github-api-version': '2026-03-10' };
const dispatch = (request, headers: object = NEWEST, who = 'app', file = 'proviso.yml') =>
  lab.call(who, `POST /actions/workflows/${file}/dispatches`, { ref: 'main', ...request }, headers);

async function startJob(job) {
  const outcome = Promise.withResolvers<any>();
  const runner = vi.fn((_run) => outcome.promise);
  lab.github.actions.setRunner(runner);
  await dispatch({ inputs: { job } });
  const run = await vi.waitUntil(() => runner.mock.calls[0]?.[0]);
  const completed = () =>
    lab.webhook('workflow_run.completed', ({ workflow_run }) => workflow_run.id === run.id);
  return { run, outcome, completed };
}

async function verify(token) {
  const discovery: any = await (
    await fetch(`${lab.github.oidcIssuer}/.well-known/openid-configuration`)
  ).json();
  const keys = createRemoteJWKSet(new URL(discovery.jwks_uri));
  return (await jwtVerify(token, keys, { issuer: lab.github.oidcIssuer, audience: 'proviso' })).payload;
}

test('a dispatch names its run only when asked, or under the newest version', async () => {
  const inputs = { job: 'j1' };
  expect((await dispatch({ inputs }, {})).status).toBe(204);
  expect((await dispatch({ inputs, return_run_details: true }, {})).status).toBe(200);
  const { workflow_run_id } = (await dispatch({ inputs })).body;
  expect((await lab.call('app', `GET /actions/runs/${workflow_run_id}`)).body).toMatchObject({
    display_title: 'proviso check j1',
    head_branch: 'main',
    actor: { login: 'proviso[bot]' },
  });
});

test.each([
  [{ inputs: {} }, "Required input 'job' not provided"],
  [{ inputs: { job: 'j', extra: 'x' } }, 'Unexpected inputs provided: ["extra"]'],
  [
    { inputs: { job: 'j', kind: 'apply' } },
    "Provided value 'apply' for input 'kind' not in the list of allowed values",
  ],
  [{ ref: 'missing' }, 'No ref found for: missing'],
])('a dispatch of %j is refused', async (request, message) => {
  expect(await dispatch(request)).toMatchObject({ status: 422, body: { message } });
});

test('a dispatch needs write access and the workflow file at its ref', async () => {
  await lab.push('bare', { '.github/workflows/proviso.yml': null });
  expect((await dispatch({ ref: 'bare' })).status).toBe(404);
  expect((await dispatch({}, NEWEST, 'app', 'other.yml')).status).toBe(404);
  expect((await dispatch({}, NEWEST, 'reader')).status).toBe(403);
});

test('runs are filtered by actor, branch, event and time', async () => {
  await dispatch({ inputs: { job: 'by-hand' } }, NEWEST, 'writer');
  const count = async (query) =>
    (await lab.call('app', `GET /actions/workflows/proviso.yml/runs?actor=writer&${query}`)).body.total_count;
  const { createdAt } = lab.github.actions.runs.at(-1)!;
  for (const query of [
    'branch=main&event=workflow_dispatch',
    `created=>=${createdAt}`,
    'created=2020-01-01..*',
  ]) {
    expect(await count(query)).toBe(1);
  }
  for (const query of ['branch=bare', 'event=push', `created=>${createdAt}`, 'created=2020-01-01']) {
    expect(await count(query)).toBe(0);
  }
});

test('a job can read and prove who it is, until it ends', async () => {
  const { run, outcome, completed } = await startJob('j2');
  const { GITHUB_TOKEN, ACTIONS_ID_TOKEN_REQUEST_URL, ACTIONS_ID_TOKEN_REQUEST_TOKEN } = run.env;
  const askForToken = (bearer) =>
    fetch(`${ACTIONS_ID_TOKEN_REQUEST_URL}&audience=proviso`, {
      headers: { authorization: `Bearer ${bearer}` },
    });

  expect(await lab.git('ls-remote', lab.urlWith(GITHUB_TOKEN))).toContain(run.sha);
  await expect(lab.git('push', lab.urlWith(GITHUB_TOKEN), 'HEAD:refs/heads/x')).rejects.toThrow(/403/);
  expect((await askForToken(GITHUB_TOKEN)).status).toBe(401);
  const { value }: any = await (await askForToken(ACTIONS_ID_TOKEN_REQUEST_TOKEN)).json();
  expect(await verify(value)).toMatchObject({
    repository_id: String(lab.github.repositoryId),
    workflow_ref: 'acme/gitops/.github/workflows/proviso.yml@refs/heads/main',
    run_id: String(run.id),
    run_attempt: '1',
  });

  outcome.resolve({ ok: true, log: 'done' });
  expect((await completed()).workflow_run.conclusion).toBe('success');
  expect((await askForToken(ACTIONS_ID_TOKEN_REQUEST_TOKEN)).status).toBe(401);
  expect((await lab.call(GITHUB_TOKEN, 'GET')).status).toBe(401);
});

test('a runner that throws fails its run', async () => {
  const { outcome, completed } = await startJob('j3');
  outcome.reject(new Error('no disk'));
  expect((await completed()).workflow_run.conclusion).toBe('failure');
});

test('tests can mint a validly signed token with other claims', async () => {
  const { run } = await startJob('j4');
  const token = await lab.github.actions.oidcToken(run, 'proviso', { ref: 'refs/heads/other' });
  expect(await verify(token)).toMatchObject({ ref: 'refs/heads/other', run_id: String(run.id) });
});
