import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { about, type Fixture, startFixture } from './github-fixture.ts';

vi.setConfig({ testTimeout: 20_000 });
let lab: Fixture;
beforeAll(async () => void (lab = await startFixture()), 30_000);
afterAll(() => lab.stop());

test('held webhooks can be repeated, dropped and reordered', async () => {
  const { number } = await lab.openPull('held');
  const { webhooks } = lab.github;
  await webhooks.settled();
  lab.events.length = 0;
  webhooks.hold();
  for (const body of ['a', 'b', 'c']) await lab.call('reader', `POST /issues/${number}/comments`, { body });
  await webhooks.settled();
  expect(lab.events).toEqual([]);

  void webhooks.release(([a, , c]) => [c, a, c]);
  await webhooks.settled();
  expect(lab.events.map(({ payload }) => payload.comment.body)).toEqual(['c', 'a', 'c']);
  expect(new Set(lab.events.map(({ id }) => id)).size).toBe(2);
});

test.each([
  ['writer', 'User'],
  ['renovate[bot]', 'Bot'],
  ['proviso[bot]', 'Bot'],
])('a push by %s names its sender', async (login, type) => {
  const pull = await lab.openPull(`by-${login.replace('[bot]', '')}`);
  const after = await lab.commit({ 'more.txt': login });
  await lab.git('push', lab.github.cloneUrlFor(login), `HEAD:refs/heads/${pull.head.ref}`);
  expect(await lab.webhook('pull_request.synchronize', about(pull))).toMatchObject({
    before: pull.head.sha,
    after,
    sender: { login, type },
  });
});

test("a writer's edit and deletion of the app's comment name the writer", async () => {
  const pull = await lab.openPull('edited');
  const { id } = (await lab.call('app', `POST /issues/${pull.number}/comments`, { body: 'card' })).body;
  await lab.call('writer', `PATCH /issues/comments/${id}`, { body: 'forged' });
  const edited = await lab.webhook('issue_comment.edited', about(pull));
  expect(edited).toMatchObject({ sender: { login: 'writer' }, changes: { body: { from: 'card' } } });
  expect(edited.comment.updated_at).not.toBe(edited.comment.created_at);
  await lab.call('writer', `DELETE /issues/comments/${id}`);
  expect((await lab.webhook('issue_comment.deleted', about(pull))).sender.login).toBe('writer');
});

test("a writer can press a check's button once it is completed", async () => {
  const actions = [{ label: 'Recheck', description: 'Measure again', identifier: 'recheck' }];
  const { id } = await lab.report(await lab.openPull('pressed'), { status: 'in_progress', actions });
  expect(() => lab.github.pressButton('writer', id, 'recheck')).toThrow('Not Found');
  await lab.call('app', `PATCH /check-runs/${id}`, { conclusion: 'failure' });
  expect(() => lab.github.pressButton('reader', id, 'recheck')).toThrow('not accessible');
  lab.github.pressButton('writer', id, 'recheck');
  expect(await lab.webhook('check_run.requested_action')).toMatchObject({
    requested_action: { identifier: 'recheck' },
    sender: { login: 'writer' },
  });
});
