import { generateKeyPairSync } from 'node:crypto';
import { SignJWT } from 'jose';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Fixture, startFixture } from './github-fixture.ts';

let lab: Fixture;
beforeAll(async () => void (lab = await startFixture()), 30_000);
afterAll(() => lab.stop());

test('Probot signs in as the app and reads the repository', async () => {
  expect((await lab.asApp.rest.apps.getAuthenticated()).data).toMatchObject({ id: lab.github.app.id });
  const { data } = await lab.octokit.rest.repos.get({ owner: 'acme', repo: 'gitops' });
  expect(data).toMatchObject({ id: lab.github.repositoryId, clone_url: lab.github.publicCloneUrl });
  expect(lab.github.requests).toContainEqual({
    method: 'GET',
    path: '/repos/acme/gitops',
    actor: 'app',
    status: 200,
  });
  const other = lab.asApp.rest.apps.getRepoInstallation({ owner: 'acme', repo: 'other' });
  await expect(other).rejects.toMatchObject({ status: 404 });
});

test('a JWT signed with another key is refused', async () => {
  const jwt = await new SignJWT({ iss: String(lab.github.app.id) })
    .setProtectedHeader({ alg: 'RS256' })
    .setIssuedAt()
    .setExpirationTime('5m')
    .sign(generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey);
  expect((await lab.call(jwt, 'GET /installation')).status).toBe(401);
});

test('users are known by their tokens, and others see nothing', async () => {
  const user = await fetch(`${lab.github.api}/user`, {
    headers: { authorization: `token ${lab.tokens.reader}` },
  });
  expect(await user.json()).toMatchObject({ login: 'reader', type: 'User' });
  expect(await lab.call('wrong', 'GET')).toMatchObject({ status: 401, body: { message: 'Bad credentials' } });
  expect((await fetch(`${lab.github.api}/repos/acme/gitops`)).status).toBe(404);
  expect(lab.github.requests.at(-1)).toMatchObject({ actor: 'anonymous', status: 404 });
  expect(await lab.call('app', 'GET /releases')).toMatchObject({
    status: 404,
    body: { message: 'Not Found' },
  });
});

test('collaborators have their permission', async () => {
  expect((await lab.call('app', 'GET /collaborators/writer/permission')).body.permission).toBe('write');
  expect((await lab.call('app', 'GET /collaborators/stranger/permission')).status).toBe(404);
});

test('Git reads need a token, and pushes need write access', async () => {
  await expect(lab.git('ls-remote', lab.github.publicCloneUrl)).rejects.toThrow(/could not read Username/);
  expect(await lab.git('ls-remote', lab.urlWith(lab.tokens.reader))).toContain('refs/heads/main');
  await expect(lab.git('push', lab.urlWith(lab.tokens.reader), 'HEAD:refs/heads/x')).rejects.toThrow(/403/);
});

test('the app may push a branch, but neither main nor a pull request ref', async () => {
  const url = lab.urlWith(lab.tokens.app);
  const sha = await lab.commit({ 'by-app.txt': 'x' });
  await lab.git('push', url, 'HEAD:refs/heads/proviso/one');
  await expect(lab.git('push', url, 'HEAD:refs/heads/main')).rejects.toThrow(/Protected branch/);
  await expect(lab.git('push', url, 'HEAD:refs/pull/1/head')).rejects.toThrow(/hidden ref/);

  const ref = await lab.octokit.rest.git.getRef({ owner: 'acme', repo: 'gitops', ref: 'heads/proviso/one' });
  expect(ref.data.object).toEqual({ type: 'commit', sha });
  expect((await lab.call('app', 'GET /branches/proviso/one')).body.commit.sha).toBe(sha);
  expect(await lab.webhook('push', ({ after }) => after === sha)).toMatchObject({
    ref: 'refs/heads/proviso/one',
    created: true,
    commits: [{ id: sha, added: ['by-app.txt'] }],
    sender: { login: 'proviso[bot]', type: 'Bot' },
    installation: { id: expect.any(Number) },
  });
});

test('the default branch cannot be deleted', async () => {
  expect((await lab.call('admin', 'DELETE /git/refs/heads/main')).status).toBe(422);
});
