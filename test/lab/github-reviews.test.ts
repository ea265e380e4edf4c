import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { about, type Fixture, startFixture } from './github-fixture.ts';

vi.setConfig({ testTimeout: 20_000 });
let lab: Fixture;
beforeAll(async () => void (lab = await startFixture({ teams: { platform: ['admin'] } })), 30_000);
afterAll(() => lab.stop());

const pageOf = async (pull) => (await fetch(pull.html_url)).text();

test('a reaction is added once and shown', async () => {
  const pull = await lab.openPull('reacted');
  const { id } = (await lab.call('reader', `POST /issues/${pull.number}/comments`, { body: 'hi' })).body;
  const react = (content) => lab.call('app', `POST /issues/comments/${id}/reactions`, { content });
  const first = await react('eyes');
  expect(first.status).toBe(201);
  expect(await react('eyes')).toEqual({ ...first, status: 200 });
  expect((await react('shrug')).status).toBe(422);
  expect(await pageOf(pull)).toContain('👀 1');
});

test('a review is requested, given and dismissed', async () => {
  const pull = await lab.openPull('requested', undefined, 'writer');
  const route = `/pulls/${pull.number}`;
  const ask = (request) => lab.call('app', `POST ${route}/requested_reviewers`, request);
  for (const request of [
    { reviewers: ['writer'] },
    { reviewers: ['reader', 'stranger'] },
    { team_reviewers: ['x'] },
  ]) {
    expect((await ask(request)).status).toBe(422);
  }
  expect(await ask({ reviewers: ['admin'], team_reviewers: ['platform'] })).toMatchObject({
    status: 201,
    body: { requested_reviewers: [{ login: 'admin' }], requested_teams: [{ slug: 'platform' }] },
  });
  expect(await pageOf(pull)).toContain('Review requested from admin, acme/platform');

  const { id } = (await lab.call('admin', `POST ${route}/reviews`, { event: 'APPROVE' })).body;
  expect((await lab.call('app', `GET ${route}`)).body).toMatchObject({
    requested_reviewers: [],
    requested_teams: [],
  });
  const dismiss = (who) => lab.call(who, `PUT ${route}/reviews/${id}/dismissals`, { message: 'Stale' });
  expect((await dismiss('reader')).status).toBe(403);
  expect((await dismiss('app')).body.state).toBe('DISMISSED');
  expect((await dismiss('app')).status).toBe(422);
  expect((await lab.webhook('pull_request_review.dismissed', about(pull))).review).toMatchObject({
    id,
    state: 'dismissed',
  });
});

test('a team knows its members', async () => {
  const members = (team_slug) => lab.octokit.rest.teams.listMembersInOrg({ org: 'acme', team_slug });
  expect((await members('platform')).data).toMatchObject([{ login: 'admin' }]);
  await expect(members('other')).rejects.toMatchObject({ status: 404 });
});

test('access can be taken away and given back', async () => {
  lab.github.setPermission('reader', 'none');
  expect((await lab.call('app', 'GET /collaborators/reader/permission')).body.permission).toBe('none');
  expect((await lab.call('reader', 'GET /pulls')).status).toBe(404);
  await expect(lab.git('ls-remote', lab.github.cloneUrlFor('reader'))).rejects.toThrow(/not found/);
  lab.github.setPermission('reader', 'read');
  expect((await lab.call('reader', 'GET /pulls')).status).toBe(200);
});

test('a merge past the check is in the events, with its commit', async () => {
  const { number } = await lab.openPull('bypassed');
  const { sha } = (await lab.call('admin', `PUT /pulls/${number}/merge`, {})).body;
  expect((await lab.call('app', `GET /issues/${number}/events`)).body).toMatchObject([
    { event: 'merged', commit_id: sha, actor: { login: 'admin' } },
    { event: 'closed', commit_id: null },
  ]);
});

test("a fork's commits are seen only through its pull request", async () => {
  await lab.push('twin', { 'twin.txt': 'ours' });
  const pushToFork = async (content) => {
    const sha = await lab.commit({ 'twin.txt': content });
    await lab.git('push', lab.github.cloneUrl, 'HEAD:refs/forks/reader/twin');
    return sha;
  };
  const before = await pushToFork('theirs');
  const number = await lab.github.openForkPull({ login: 'reader', branch: 'twin', title: 'From a fork' });
  const { head, base } = (await lab.call('app', `GET /pulls/${number}`)).body;
  expect(head).toMatchObject({
    sha: before,
    label: 'reader:twin',
    repo: { fork: true, full_name: 'reader/gitops' },
  });
  expect(head.repo.id).not.toBe(base.repo.id);

  const after = await pushToFork('changed');
  expect(await lab.webhook('pull_request.synchronize', about({ number }))).toMatchObject({
    before,
    after,
    sender: { login: 'reader' },
  });
  await lab.push('twin', { 'twin.txt': 'still ours' }, 'twin');
  const refs = (await lab.git('ls-remote', lab.github.cloneUrl)).split('\n');
  expect(refs.filter((line) => line.startsWith(after))).toEqual([`${after}\trefs/pull/${number}/head`]);
  expect(lab.events.filter(({ name, payload }) => name === 'push' && payload.after === after)).toEqual([]);
});

test('the merge queue asks for checks on a merge commit', async () => {
  const { number, head, base } = await lab.openPull('queued');
  const sha = await lab.github.enqueue(number);
  const ref = `refs/heads/gh-readonly-queue/main/pr-${number}-${base.sha}`;
  expect((await lab.webhook('merge_group.checks_requested')).merge_group).toMatchObject({
    head_sha: sha,
    head_ref: ref,
    base_sha: base.sha,
    base_ref: 'refs/heads/main',
  });
  await lab.git('fetch', lab.github.cloneUrl, ref);
  expect(await lab.git('log', '-1', '--format=%H %P', 'FETCH_HEAD')).toBe(`${sha} ${base.sha} ${head.sha}`);
});
