import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { scalePayments } from '../support/app.ts';
import { eventually } from '../support/github.ts';
import { OVERLAY, release, replacing, reroute, startReview } from '../support/review.ts';

let lab, pull;
beforeAll(async () => (lab = await startReview()));
afterEach(() => pull.close());
afterAll(() => lab?.stop());

const branchOf = async () => lab.person.clone((await pull.remote()).head.ref);

test('help lists the commands, explain gives a rule, and a typo gets the nearest', async () => {
  pull = await lab.propose(scalePayments(20, { escalate: true }), 'failure');
  expect(await pull.ask('reader', '/proviso help')).toMatch(/approve CODE[^]*revert/);
  expect(await pull.ask('reader', '/proviso explain')).toMatch(/`max-affected-pods`: [^]*Here: [^]*18 pods/);
  expect(await pull.ask('reader', '/proviso explain singelton')).toContain('Did you mean `singleton`');
  expect(await pull.ask('approver', 'Fine by me.\r\n/proviso aprove 1234')).toContain(
    'Did you mean `/proviso approve CODE`',
  );
  expect(await pull.ask('reader', '/proviso revise replicas=4')).toContain('takes write access');
});

test('revise writes the branch again with the new intent, and refuses what cannot be written', async () => {
  pull = await lab.propose(scalePayments(21, { escalate: true }), 'failure');
  const base = (await pull.remote()).base.sha;
  expect(await pull.ask('approver', '/proviso revise replicas=many')).toContain('replicas');
  expect(await pull.ask('approver', '/proviso revise namespace=kube-system')).toContain(
    'protected-namespace',
  );
  await pull.say('approver', '/proviso revise replicas=4');
  await pull.becomes('success');
  const branch = await branchOf();
  expect(branch.git('rev-parse', 'HEAD^')).toBe(base);
  expect(branch.read('HEAD', OVERLAY)).toContain('count: 4 #');
  expect((await pull.remote()).title).toContain('to 4');
  expect(await pull.cards()).toHaveLength(1);
});

test('rebase applies the intent to the new base, and stops at a value that someone changed', async () => {
  pull = await lab.propose(scalePayments(5), 'success');
  const first = (await pull.remote()).head.sha;
  expect(await pull.ask('approver', '/proviso rebase')).toContain('already has the present base');
  const base = await lab.person.push('main', replacing(OVERLAY, 'one may be lost', 'one can be lost'));
  expect(await pull.ask('approver', '/proviso rebase')).toContain('written again on the present base');
  await eventually(async () => expect((await pull.remote()).head.sha).not.toBe(first));
  await pull.becomes('success');
  const branch = await branchOf();
  expect(branch.git('log', '-1', '--format=%P')).toBe(base);
  expect(branch.read('HEAD', OVERLAY)).toContain('count: 5 # one can be lost');

  await lab.person.push('main', replacing(OVERLAY, 'count: 2', 'count: 3'));
  expect(await pull.ask('approver', '/proviso rebase')).toMatch(
    /someone has changed `spec.replicas`[^]*now `3`/,
  );
  await lab.person.push('main', replacing(OVERLAY, 'count: 3', 'count: 2'));
});

test("reject closes a proposal and deletes its branch, and fails a contributor's check", async () => {
  pull = await lab.propose(release(), 'success');
  await pull.say('approver', '/proviso reject wrong service');
  await eventually(async () =>
    expect([(await pull.remote()).state, lab.person.branches()]).toEqual(['closed', ['main']]),
  );
  expect(await pull.card()).toContain('rejected it: wrong service');

  pull = await lab.open('second-approver', replacing(OVERLAY, 'count: 2', 'count: 3'));
  await pull.becomes('success');
  await pull.say('approver', '/proviso reject not today');
  await pull.becomes('failure');
  expect((await pull.remote()).state).toBe('open');
});

const answers = (pattern) =>
  eventually(async () => expect((await pull.replies()).map(({ body }) => body).join()).toMatch(pattern));

test('a command in the body of a review is run', async () => {
  pull = await lab.propose(release(), 'success');
  await pull.review('approver', 'REQUEST_CHANGES', 'Not this one.\r\n/proviso reject wrong service');
  await eventually(async () => expect((await pull.remote()).state).toBe('closed'));
  expect([await pull.conclusion(), await pull.replies()]).toMatchObject(['failure', [{}]]);
  expect(await pull.card()).not.toContain('/proviso approve ' + (await pull.code()));
});

test('Approve on a refused change gets the override to paste, and a recheck its result', async () => {
  pull = await lab.propose(scalePayments(13, { escalate: true }), 'failure');
  await pull.shows('An approver can override it');
  const override = `/proviso override ${await pull.code()}`;
  await pull.review('approver');
  await answers(`${override} REASON`);
  await pull.say('approver', '/proviso recheck');
  await answers(/Measured again.*still \*\*REFUSE/);
  await pull.review('approver', 'APPROVE', `${override} the sale starts`);
  await pull.becomes('success');
  expect(await pull.replies()).toHaveLength(3);
});

test('the Recheck button measures again', async () => {
  pull = await lab.propose(release(), 'success');
  await lab.scaleLive(3);
  lab.github.pressButton('approver', (await pull.becomes('success')).id, 'recheck');
  await pull.shows(/^\*\*ALLOW[^]*was 2 pods, now 3/);
  await lab.scaleLive(2);
});

test.each([
  ['in reverse', (held) => held.toReversed()],
  ['three times over', (held) => [...held, ...held.toReversed(), ...held]],
])('webhooks delivered %s end in the same card and check', async (_name, reorder) => {
  const untimed = (card) => card.replaceAll(/\d{4}-\d\d-\d\d|\d\d:\d\d|`[\da-f]{7,8}`|runs\/\d+|#\d+/g, '');
  async function story(hold) {
    const { webhooks } = lab.github;
    const during = async (steps) => {
      if (hold) webhooks.hold();
      await steps();
      await (hold ? webhooks.release(reorder) : webhooks.settled());
    };
    await during(async () => {
      pull = await lab.open('second-approver', replacing('apps/base/ingress.yaml', '/pay', '/checkout'));
      await pull.close();
      await lab.person.call(`PATCH /pulls/${pull.number}`, { state: 'open' });
      await lab.push(
        'second-approver',
        (await pull.remote()).head.ref,
        replacing('apps/base/ingress.yaml', '/checkout', '/till'),
      );
    });
    await pull.becomes('action_required');
    await during(async () => {
      await pull.say('approver', '/proviso help');
      await pull.say('approver', `/proviso approve ${await pull.code()}`);
    });
    const { output } = await pull.becomes('success');
    const end = [
      (await pull.cards()).map(({ body }) => untimed(body)),
      untimed(output.title),
      (await pull.replies()).length,
    ];
    await pull.close();
    return end;
  }
  const inOrder = await story(false);
  expect(inOrder).toEqual([[expect.stringContaining('Approved by')], expect.stringMatching(/^ALLOW/), 1]);
  expect(await story(true)).toEqual(inOrder);
});

test('the audit log has each step, exports JSON Lines and verifies, while the app runs', async () => {
  await lab.agent.propose(scalePayments(0));
  pull = await lab.propose(reroute(), 'action_required');
  await pull.say('approver', `/proviso approve ${await pull.code()}`);
  await pull.becomes('success');
  expect(await pull.merge()).toBe(200);
  const entries = await eventually(async () => {
    const all = (await lab.audit('--format', 'jsonl'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).entry);
    expect(all.map(({ type }) => type)).toContain('merge');
    return all;
  });
  expect(entries.filter(({ id }) => id === pull.id).map(({ type, actor }) => `${type} ${actor}`)).toEqual([
    'proposal sre-agent',
    'facts null',
    'approval approver',
    'command approver',
    'merge approver',
  ]);
  expect(await lab.audit('--type', 'refusal')).toMatch(
    /^\d+ \S+ refusal acme\/gitops sre-agent Scale[^\n]*\n$/,
  );
  expect(await lab.audit('--verify')).toMatch(/^The chain holds: \d+ records/);
});

test('a revert is named after its pull request, is not doubled, and opens anew after a rejection', async () => {
  pull = await lab.propose(reroute(), 'action_required');
  await pull.review('approver');
  await pull.becomes('success');
  expect(await pull.merge()).toBe(200);
  const revert = async () => /(Opened )?#(\d+)/.exec(await pull.ask('approver', '/proviso revert'))!;
  const first = lab.pullRequest(Number((await revert())[2]));
  await first.shows(`· Revert #${pull.number}: Patch`);
  expect((await first.remote()).title).toMatch(`Revert #${pull.number}: Patch demo/payment`);
  expect((await revert()).input).toContain(`#${first.number} is already open`);
  await first.say('approver', '/proviso reject not yet');
  await eventually(async () => expect((await first.remote()).state).toBe('closed'));
  const [, opened, number] = await revert();
  pull = lab.pullRequest(Number(number));
  expect([opened, (await pull.remote()).state]).toEqual(['Opened ', 'open']);
});
