import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { about, type Fixture, startFixture } from './github-fixture.ts';

vi.setConfig({ testTimeout: 20_000 });
let lab: Fixture;
beforeAll(async () => void (lab = await startFixture()), 30_000);
afterAll(() => lab.stop());

const merge = (who, pull, request = {}) => lab.call(who, `PUT /pulls/${pull.number}/merge`, request);

test('a pull request needs a head with new commits, and only one is open for it', async () => {
  const pull = await lab.openPull('once');
  await lab.git('push', lab.github.cloneUrl, 'HEAD~:refs/heads/empty');
  const problem = async (head) =>
    (await lab.call('app', 'POST /pulls', { title: 't', head, base: 'main' })).body.errors[0];
  expect((await problem('acme:once')).message).toBe('A pull request already exists for acme:once.');
  expect((await problem('empty')).message).toBe('No commits between main and empty');
  expect(await problem('missing')).toMatchObject({ field: 'head', code: 'invalid' });
  expect((await lab.call('app', 'GET /pulls?head=acme:once')).body).toMatchObject([{ number: pull.number }]);
  expect((await lab.call('app', 'GET /pulls?head=acme:empty')).body).toEqual([]);
  expect((await lab.webhook('pull_request.opened', about(pull))).pull_request.user.type).toBe('Bot');
});

test('files, commits and the diff leave out what happened on the base since', async () => {
  await lab.push('main', { 'old.txt': 'a\nb\nc\n', 'gone.txt': 'gone\n' });
  const files = {
    'app.yaml': 'name: payment\nreplicas: 4\n',
    'old.txt': null,
    'né w.txt': 'a\nb\nc\n',
    'gone.txt': null,
  };
  const { number, head } = await lab.openPull('files', files);
  await lab.push('main', { 'later.txt': 'later\n' });
  expect((await lab.call('reader', `GET /pulls/${number}/files`)).body).toMatchObject([
    {
      filename: 'app.yaml',
      changes: 2,
      patch: '@@ -1,2 +1,2 @@\n name: payment\n-replicas: 2\n+replicas: 4',
    },
    { filename: 'gone.txt', status: 'removed', deletions: 1 },
    { filename: 'né w.txt', status: 'renamed', previous_filename: 'old.txt', changes: 0 },
  ]);
  expect((await lab.call('reader', `GET /pulls/${number}/commits`)).body).toMatchObject([{ sha: head.sha }]);
  const diff = await lab.call('reader', `GET /pulls/${number}`, undefined, {
    accept: 'application/vnd.github.diff',
  });
  expect(diff.body).toMatch(/^diff --git a\/app.yaml/);
});

test('a push moves the pull request and its ref, and deleting the branch closes it', async () => {
  const pull = await lab.openPull('moves');
  const after = await lab.push('moves', { 'more.txt': 'more' }, 'moves');
  expect(await lab.webhook('pull_request.synchronize', about(pull))).toMatchObject({
    before: pull.head.sha,
    after,
  });
  expect((await lab.call('app', 'DELETE /git/refs/heads%2Fmoves')).status).toBe(204);
  expect((await lab.webhook('pull_request.closed', about(pull))).pull_request.merged).toBe(false);
  expect(await lab.git('ls-remote', lab.github.cloneUrl, `refs/pull/${pull.number}/head`)).toContain(after);
  expect((await lab.call('app', `PATCH /pulls/${pull.number}`, { state: 'open' })).status).toBe(422);
});

test('a pull request can be edited, retargeted, closed and reopened', async () => {
  const pull = await lab.openPull('edits');
  await lab.push('release', { 'release.txt': '1' });
  const change = (who, fields) => lab.call(who, `PATCH /pulls/${pull.number}`, fields);
  expect((await change('reader', { state: 'closed' })).status).toBe(403);
  expect((await change('writer', { body: 'x'.repeat(65_537) })).status).toBe(422);
  await change('writer', { title: 'New', base: 'release', state: 'closed' });
  expect((await lab.webhook('pull_request.edited', about(pull))).changes).toMatchObject({
    title: { from: pull.title },
    base: { ref: { from: 'main' } },
  });
  expect((await lab.call('app', 'GET /pulls?state=closed&base=release')).body).toHaveLength(1);
  await change('writer', { state: 'open' });
  expect((await lab.webhook('pull_request.reopened', about(pull))).pull_request.state).toBe('open');
});

test('a merge needs write access, the expected head and a passing latest check', async () => {
  const pull = await lab.openPull('gated');
  const pushed = vi.fn();
  lab.github.onPush(pushed);
  expect(await merge('writer', pull)).toMatchObject({
    status: 405,
    body: { message: expect.stringContaining('expected') },
  });
  await lab.report(pull, { conclusion: 'success' });
  lab.github.answers.pendingRunBlocks = true;
  const latest = await lab.report(pull, { status: 'in_progress' });
  expect((await merge('writer', pull)).body.message).toBe('Required status check "proviso" is in progress.');
  await lab.call('app', `PATCH /check-runs/${latest.id}`, { conclusion: 'success' });
  expect((await merge('reader', pull)).status).toBe(403);
  expect((await merge('writer', pull, { sha: pull.base.sha })).status).toBe(409);

  const [first, second] = await Promise.all([merge('writer', pull), merge('writer', pull)]);
  expect(new Set([first.status, second.status])).toEqual(new Set([200, 405]));
  const sha = first.body.sha ?? second.body.sha;
  expect(pushed.mock.calls).toEqual([['refs/heads/main', sha]]);
  await lab.git('fetch', lab.github.cloneUrl, 'main');
  expect(await lab.git('log', '-1', '--format=%H %P', 'FETCH_HEAD')).toBe(
    `${sha} ${pull.base.sha} ${pull.head.sha}`,
  );
  const closed = await lab.webhook('pull_request.closed', about(pull));
  expect(closed.pull_request).toMatchObject({
    merged: true,
    merged_by: { login: 'writer' },
    merge_commit_sha: sha,
  });
  const newest = await lab.call('app', `GET /pulls/${pull.number}`, undefined, {
    'x-github-api-version': '2026-03-10',
  });
  expect(newest.body).not.toHaveProperty('merge_commit_sha');
});

test('an admin may bypass the check, but not a conflict', async () => {
  const one = await lab.openPull('one', { 'shared.txt': 'one\n' });
  const other = await lab.openPull('other', { 'shared.txt': 'other\n' });
  expect((await merge('admin', one, { merge_method: 'squash' })).status).toBe(200);
  expect((await lab.call('app', 'GET /branches/main')).body.commit.parents).toEqual([{ sha: one.base.sha }]);
  expect((await lab.call('app', `GET /pulls/${other.number}`)).body.mergeable).toBe(false);
  expect((await merge('admin', other)).status).toBe(405);
});

test('an author cannot approve their own pull request', async () => {
  const pull = await lab.openPull('reviewed', undefined, 'writer');
  const route = `/pulls/${pull.number}/reviews`;
  expect((await lab.call('writer', `POST ${route}`, { event: 'APPROVE' })).status).toBe(422);
  await lab.call('admin', `POST ${route}`, { event: 'APPROVE' });
  expect((await lab.call('app', `GET ${route}`)).body).toMatchObject([
    { state: 'APPROVED', commit_id: pull.head.sha },
  ]);
  expect((await lab.webhook('pull_request_review.submitted', about(pull))).review.state).toBe('approved');
});

test('comments are paged, limited in size, and changed only by their author or a writer', async () => {
  const pull = await lab.openPull('discussed');
  const add = (who, body) => lab.call(who, `POST /issues/${pull.number}/comments`, { body });
  const card = (await add('app', 'card')).body;
  expect(card.performed_via_github_app.id).toBe(lab.github.app.id);
  for (const body of ['a', 'b', 'c', 'd']) await add('reader', body);
  expect((await add('app', 'é'.repeat(131_073))).status).toBe(422);

  const route = `/issues/comments/${card.id}`;
  expect((await lab.call('reader', `PATCH ${route}`, { body: 'forged' })).status).toBe(403);
  await lab.call('app', `PATCH ${route}`, { body: 'edited' });
  expect((await lab.webhook('issue_comment.edited', about(pull))).changes.body.from).toBe('card');
  const query = { owner: 'acme', repo: 'gitops', issue_number: pull.number, per_page: 2 };
  expect((await lab.octokit.rest.issues.listComments(query)).data).toHaveLength(2);
  const all = await lab.octokit.paginate(lab.octokit.rest.issues.listComments, query);
  expect(all.map(({ body }) => body)).toEqual(['edited', 'a', 'b', 'c', 'd']);
  await lab.call('writer', `DELETE ${route}`);
  expect((await lab.call('app', `GET ${route}`)).status).toBe(404);
});

test('only the app writes check runs, and a completed one is never pending again', async () => {
  const pull = await lab.openPull('checks/one');
  const first = await lab.report(pull, { conclusion: 'failure' });
  const check = await lab.report(pull, { external_id: 'job-1' });
  const update = (fields, who = 'app') => lab.call(who, `PATCH /check-runs/${check.id}`, fields);
  expect((await update({ conclusion: 'success' }, 'admin')).status).toBe(403);
  expect((await update({ status: 'completed' })).status).toBe(422);
  expect((await update({ output: { title: 't', summary: 'é'.repeat(40_000) } })).status).toBe(422);
  expect((await lab.call('writer', `POST /check-runs/${check.id}/rerequest`)).status).toBe(422);
  await update({ conclusion: 'success' });
  expect((await update({ status: 'in_progress' })).body).toMatchObject({
    status: 'completed',
    conclusion: 'success',
  });

  const listed = async (ref, query) =>
    (await lab.call('reader', `GET /commits/${ref}/check-runs?${query}`)).body.check_runs.map(({ id }) => id);
  expect(await listed(pull.head.sha, 'check_name=proviso')).toEqual([check.id]);
  expect(await listed('checks/one', 'filter=all')).toEqual([check.id, first.id]);
  expect(await listed(pull.head.sha, 'app_id=1')).toEqual([]);
  await lab.call('writer', `POST /check-runs/${check.id}/rerequest`);
  expect((await lab.webhook('check_run.rerequested')).check_run).toMatchObject({
    external_id: 'job-1',
    pull_requests: [{ number: pull.number }],
  });
});
