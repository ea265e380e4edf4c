import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { scalePayments } from '../support/app.ts';
import { eventually } from '../support/github.ts';
import { CONFIG, OVERLAY, release, replacing, reroute, startReview } from '../support/review.ts';

let lab, pull;
beforeAll(async () => (lab = await startReview()));
afterEach(() => pull.close());
afterAll(() => lab?.stop());

const bump = replacing(OVERLAY, /newTag: \S+ #/, 'newTag: 9.9.9 #');
const STRAY = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: stray\n';
const writes = () =>
  lab.github.requests
    .filter(({ actor, method }) => actor === 'app' && method !== 'GET')
    .filter(({ path }) => !/access_tokens|\.git\//.test(path));

test("a person's image bump passes with a card, and never expires", async () => {
  pull = await lab.open('approver', bump);
  expect((await pull.becomes('success')).output.title).toMatch(/^ALLOW · .*Replaces 2 pods/);
  expect(await lab.person.comments(pull.number)).toHaveLength(1);
});

test('what changes nothing deployable is not assessed, with its files and no comment', async () => {
  pull = await lab.open('approver', () => ({ 'NOTES.md': 'Hello\n' }));
  const { output } = await lab.person.checkBecomes(pull.number, 'success');
  expect([output.title, output.summary]).toEqual([
    expect.stringMatching(/^Not assessed/),
    expect.stringContaining('NOTES.md'),
  ]);
  expect(await lab.person.comments(pull.number)).toEqual([]);
});

test('manifests and Terraform that belong nowhere ask for approval, unless they are ignored', async () => {
  for (const files of [{ 'scratch/main.tf': 'locals {}\n' }, { 'scratch/map.yaml': STRAY }]) {
    pull = await lab.open('approver', () => files);
    await pull.becomes('action_required');
    expect(await pull.card()).toContain(Object.keys(files)[0]);
  }
  await lab.configure("ignore: ['scratch/**']\n");
  await lab.person.checkBecomes(pull.number, 'success');
});

test('a configuration that does not parse cannot be merged', async () => {
  pull = await lab.open('approver', (read) => ({ [CONFIG]: `${read(CONFIG)}\npolcy: {}\n` }));
  await pull.becomes('failure');
  expect(await pull.card()).toContain('polcy');
});

test('only a pull request into the default or a configured branch can pass', async () => {
  await (await lab.person.clone()).transfer('push', 'origin', 'HEAD:refs/heads/next');
  pull = await lab.open('approver', bump, 'next');
  expect((await lab.person.checkBecomes(pull.number, 'failure')).output.title).toContain('aimed at next');
  await lab.person.call(`PATCH /pulls/${pull.number}`, { base: 'main' });
  await pull.becomes('success');

  await lab.configure('branches: [next]\n');
  await lab.person.push('next', replacing('argocd/demo.yaml', /targetRevision: \w+/, 'targetRevision: next'));
  await lab.person.call(`PATCH /pulls/${pull.number}`, { base: 'next' });
  await eventually(async () =>
    expect((await lab.person.checks(pull.number, 'all')).length).toBeGreaterThan(2),
  );
  expect((await pull.becomes('success')).output.title).toContain('Replaces 2 pods');
});

test("a fork's change reaches the cluster only after `/proviso plan`, and again after a push", async () => {
  const ref = 'refs/forks/reader/patch';
  const { runs } = lab.github.actions;
  const before = runs.length;
  await lab.push('reader', 'patch', bump, { from: 'main', ref });
  pull = lab.pullRequest(await lab.github.openForkPull({ login: 'reader', branch: 'patch', title: 'Bump' }));
  await pull.becomes('action_required');
  await pull.shows(`/proviso plan ${await pull.code()}`);
  expect(await pull.ask('reader', `/proviso plan ${await pull.code()}`)).toContain('that is for');
  expect(runs).toHaveLength(before);
  await pull.say('approver', `/proviso plan ${await pull.code()}`);
  await pull.becomes('success');

  const tree = await lab.person.clone();
  await tree.transfer('fetch', 'origin', `refs/pull/${pull.number}/head`);
  tree.git('checkout', '--quiet', 'FETCH_HEAD');
  tree.commit({ 'NOTES.md': 'More\n' });
  await tree.transfer('push', 'origin', `HEAD:${ref}`);
  await pull.becomes('action_required');
  expect(runs).toHaveLength(before + 1);
});

test("a merge queue's commit is measured again, with the approval of its pull request", async () => {
  const checkOn = (sha, conclusion) =>
    eventually(async () =>
      expect((await lab.person.call(`GET /commits/${sha}/check-runs`)).body.check_runs).toMatchObject([
        { conclusion },
      ]),
    );
  pull = await lab.propose(reroute(release()), 'action_required');
  await pull.review('approver');
  await pull.becomes('success');
  await checkOn(await lab.github.enqueue(pull.number), 'success');
  await pull.close();

  pull = await lab.propose(release(), 'success');
  await lab.scaleLive(9);
  await checkOn(await lab.github.enqueue(pull.number), 'failure');
  await lab.scaleLive(2);
});

test('a duplicate returns the open proposal, and an overlapping one links to the older', async () => {
  const intent = release();
  const first = await lab.propose(intent, 'success');
  expect(await lab.agent.propose({ ...intent, title: 'Again' })).toMatchObject({
    status: 200,
    body: { id: first.id },
  });
  pull = await lab.propose(scalePayments(3), 'success');
  await pull.shows(`same objects: #${first.number}.`);
  expect(await first.card()).not.toContain('same objects');
  await first.close();
  await eventually(async () => expect(await pull.card()).not.toContain('same objects'));
});

test('unchanged facts are renewed without a write to GitHub, and changed ones are withdrawn', async () => {
  await lab.configure('policy: {factsTtl: 3s}\n');
  pull = await lab.propose(release(), 'success');
  await eventually(async () => expect((await pull.remote()).labels).toHaveLength(2));
  const before = writes().length;
  const validUntil = async () =>
    (await lab.agent.send(`GET /v1/proposals/${pull.id}`)).body.report.review.validUntil;
  const first = await validUntil();
  await eventually(async () => expect(await validUntil()).not.toBe(first));
  await sleep(200);
  expect([writes().length, await pull.conclusion()]).toEqual([before, 'success']);
  await lab.scaleLive(9);
  await pull.becomes('failure');
  await lab.scaleLive(2);
});

test('an abandoned proposal is closed, and its branch goes', async () => {
  await lab.configure('policy: {proposalTtl: 2s}\n');
  pull = await lab.propose(release());
  const { ref } = (await pull.remote()).head;
  await eventually(() => expect(lab.person.branches()).not.toContain(ref));
  expect((await pull.remote()).state).toBe('closed');
  await lab.configure('');
});

test('small steps add up, and undoing one is flagged and not held up', async () => {
  const step = await lab.propose(scalePayments(6), 'success');
  expect(await step.merge()).toBe(200);
  await lab.scaleLive(6);
  await eventually(async () => expect(await lab.audit('--type', 'merge')).toContain('check passed'));
  const { status, body } = await lab.agent.propose(scalePayments(9));
  expect([status, body.report.verdict.reasons]).toMatchObject([
    422,
    [{ rule: 'pace', remedy: expect.stringContaining('at most 7') }],
  ]);
  pull = await lab.propose(scalePayments(2), 'success');
  await pull.shows(`It undoes #${step.number}`);
});
