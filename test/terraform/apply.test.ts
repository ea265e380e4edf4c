import { appendFileSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { eventually } from '../support/github.ts';
import { CONFIG, replacing } from '../support/review.ts';
import { inputsIn, setVars, startTerraformLab } from '../support/terraform.ts';

// The demo's workspace. The tests follow one another through its state.
let lab, statePath;
beforeAll(async () => {
  lab = await startTerraformLab();
  statePath = `${lab.seed.dir}.tfstate`;
});
afterEach(() => {
  vi.useRealTimers();
  lab.steps.apply = undefined;
});
afterAll(() => lab?.stop());

const keepFor = (days, queue = 'refunds') =>
  setVars('queues', { queues: { [queue]: { retention_days: days } } });
const kept = (queue = 'refunds') => inputsIn(statePath)[queue]?.retention_days;
const useTool = (tool) =>
  lab.person.push(
    'main',
    replacing(CONFIG, /(?: {4}tool: \w+\n)? {4}appliedBy/, `    tool: ${tool}\n    appliedBy`),
  );
const asTheAgent = async ({ id }) => (await lab.agent.send(`GET /v1/proposals/${id}`)).body;
async function merged(intent) {
  const pull = await lab.approve(await lab.propose(intent));
  expect(await pull.merge()).toBe(200);
  return pull;
}

test.each([
  ['tofu', 3, 'create'],
  ['terraform', 4, 'update'],
])('with %s, an intent is planned, approved, merged and applied', async (tool, days, action) => {
  await useTool(tool);
  const pull = await lab.propose(keepFor(days), 'action_required');
  expect(await pull.card()).toMatch(
    /^\*\*NEEDS APPROVAL\*\* · L3 · Set `queues` in workspace `queues`[^]*plan run/,
  );
  expect(await pull.merge()).toBe(405);
  await lab.approve(pull);
  expect(kept()).not.toBe(days);
  expect(await pull.merge()).toBe(200);
  await lab.applyComment(
    pull,
    0,
    new RegExp(`^\\*\\*APPLIED[^]*done: ${action} \`terraform_data.queue\\["refunds"\\]\``),
  );
  expect(kept()).toBe(days);
  expect(await lab.audit('--type', 'apply', '--pull-request', `${pull.number}`)).toContain('queues: APPLIED');
});

test('an unknown, a foreign and a reused plan id apply nothing', async () => {
  const seen: any = {};
  lab.steps.apply = async (planId, proviso) => {
    seen.unknown = await proviso(['apply', '../../no-such-id']);
    const token = await lab.github.actions.oidcToken(lab.github.actions.runs.at(-2), lab.app.url);
    seen.foreign = await lab.app.send(
      'POST /v1/jobs/plan-ids/use',
      { planId, fileHash: null },
      { authorization: `Bearer ${token}` },
    );
    seen.before = kept();
    const applied = await proviso(['apply', planId]);
    seen.reused = await proviso(['apply', planId]);
    return applied;
  };
  await lab.applyComment(await merged(keepFor(5)), 0, /^\*\*APPLIED/);
  await eventually(() =>
    expect(seen).toMatchObject({
      unknown: { status: 1, output: expect.stringMatching(/nothing was applied.*no such plan id/) },
      foreign: { status: 403, body: { detail: expect.stringContaining('belongs to another run') } },
      before: 4,
      reused: { status: 1, output: expect.stringMatching(/nothing was applied.*has been used/) },
    }),
  );
});

test('a changed plan file and an expired id apply nothing, until a person asks again', async () => {
  lab.steps.apply = (planId, proviso, folder) => {
    appendFileSync(globSync(`${folder}/proviso-plans-*/plan-*/workspace-0/plan`)[0], ' ');
    return proviso(['apply', planId]);
  };
  const pull = await merged(keepFor(6));
  await lab.applyComment(pull, 0, /^\*\*NOT APPLIED[^]*has changed since it was checked/);

  lab.steps.apply = (planId, proviso) => {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 900_000, shouldAdvanceTime: true });
    return proviso(['apply', planId]).finally(() => vi.useRealTimers());
  };
  await pull.say('approver', '/proviso recheck');
  await lab.applyComment(pull, 1, /^\*\*NOT APPLIED[^]*its plan id expired/);
  expect(kept()).toBe(5);
  expect(await asTheAgent(pull)).toMatchObject({
    stage: 'failed',
    applies: [{ workspace: 'queues', state: 'failed', summary: expect.stringContaining('expired') }],
    outcome: { progress: { state: 'failed' } },
  });

  lab.steps.apply = undefined;
  await pull.say('approver', '/proviso recheck');
  await lab.applyComment(pull, 2, /^\*\*APPLIED/);
  expect(kept()).toBe(6);
  expect(await asTheAgent(pull)).toMatchObject({ stage: 'applied', isFinal: true });
});

const moveState = (from, to) => {
  const state = JSON.parse(
    readFileSync(statePath, 'utf8').replaceAll(`"retention_days": ${from}`, `"retention_days": ${to}`),
  );
  writeFileSync(statePath, JSON.stringify({ ...state, serial: state.serial + 1 }, null, 2));
};

test('state that moved after the review needs a new approval, of the new plan', async () => {
  const pull = await lab.approve(await lab.propose(keepFor(7)));
  const reviewedCode = await pull.code();
  moveState(6, 30);
  await pull.merge();
  const comment = await lab.applyComment(
    pull,
    0,
    /^\*\*NOT APPLIED[^]*not the reviewed one[^]*with other values/,
  );
  expect(await asTheAgent(pull)).toMatchObject({ stage: 'held', isFinal: false });
  const [command] = /\/proviso approve \w+/.exec(comment)!;
  expect(await pull.ask('approver', `/proviso approve ${reviewedCode}`)).toContain('no plan with the code');
  expect(await pull.ask('reader', command)).toContain('that is for');
  expect(kept()).toBe(30);
  await pull.say('approver', command);
  await lab.applyComment(pull, 1, /^\*\*APPLIED/);
  expect(kept()).toBe(7);
});

test('state that moves between the plan and the apply stops it, and an older merge never follows a newer', async () => {
  lab.steps.apply = (planId, proviso) => {
    moveState(7, 31);
    return proviso(['apply', planId]);
  };
  const older = await merged(keepFor(8));
  await lab.applyComment(older, 0, /^\*\*NOT APPLIED[^]*stale/);
  expect(kept()).toBe(31);

  lab.steps.apply = undefined;
  await lab.applyComment(await merged(keepFor(9)), 0, /^\*\*APPLIED/);
  await older.say('approver', '/proviso recheck');
  await lab.applyComment(older, 1, /^\*\*NOT APPLIED[^]*a newer commit/);
  expect(kept()).toBe(9);
});

test('a freeze that begins after the merge holds back the reviewed plan, until it is overridden', async () => {
  lab.steps.apply = (_planId, proviso) => proviso(['apply', 'no-such-id']);
  const pull = await merged(keepFor(12));
  await lab.applyComment(pull, 0, /^\*\*NOT APPLIED/);
  lab.steps.apply = undefined;
  const freeze = "calendar: {freezes: [{name: Sale, from: '2000-01-01', to: '2100-01-01'}]}\n";
  await lab.person.push('main', replacing(CONFIG, /$/, freeze));
  await pull.say('approver', '/proviso recheck');
  const card = await lab.applyComment(
    pull,
    1,
    /^\*\*NOT APPLIED[^]*is the reviewed one[^]*`change-window` \(refuses/,
  );
  const [, code] = /\/proviso override (\w+)/.exec(card)!;
  await pull.say('approver', `/proviso approve ${code}`);
  await lab.applyComment(pull, 1, /Approved by `approver`[^]*\*\*REFUSE/);
  expect(kept()).not.toBe(12);
  await pull.say('approver', `/proviso override ${code} The queue is full.`);
  await lab.applyComment(pull, 2, /^\*\*APPLIED/);
  expect(kept()).toBe(12);
  await lab.person.push('main', replacing(CONFIG, freeze, ''));
});

test('a workspace has one apply at a time, and a merge past the check is not applied unasked', async () => {
  const [first, second] = [
    await lab.approve(await lab.propose(keepFor(10))),
    await lab.open('approver', () => ({ 'infra/queues/more.tf': 'resource "terraform_data" "more" {}\n' })),
  ];
  await second.becomes('action_required');
  const applyRuns = () => lab.github.actions.runs.filter(({ inputs }) => inputs.kind === 'apply').length;
  const before = applyRuns();
  let whileApplying;
  lab.steps.apply = async (planId, proviso) => {
    await lab.as('second-approver').call(`PUT /pulls/${second.number}/merge`, {});
    await eventually(async () => expect(await lab.audit('--type', 'merge')).toContain('check bypassed'));
    await second.ask('approver', '/proviso help');
    whileApplying = applyRuns();
    return proviso(['apply', planId]);
  };
  await first.merge();
  await lab.applyComment(second, 0, /^\*\*NOT APPLIED[^]*No reviewed plan/);
  expect([whileApplying - before, applyRuns() - before, kept(), 'more' in inputsIn(statePath)]).toEqual([
    1,
    2,
    10,
    false,
  ]);
});

test('new code waits for `/proviso plan`, and a partial failure says what was done', async () => {
  const failing =
    'resource "terraform_data" "hook" {\n  depends_on = [terraform_data.more]\n\n  provisioner "local-exec" {\n    command = "exit 1 # CANARY-in-a-command"\n  }\n}\n';
  const before = lab.github.actions.runs.length;
  const pull = await lab.open('second-approver', () => ({ 'infra/queues/hook.tf': failing }));
  await pull.becomes('action_required');
  await pull.shows(`/proviso plan ${await pull.code()}`);
  expect(lab.github.actions.runs).toHaveLength(before);
  await pull.say('approver', `/proviso plan ${await pull.code()}`);
  await pull.shows(/^\*\*NEEDS APPROVAL/);
  await lab.approve(pull);
  await pull.merge();
  const comment = await lab.applyComment(
    pull,
    0,
    /^\*\*PARTLY APPLIED[^]*failed: create `terraform_data.hook`[^]*done: create `terraform_data.more`/,
  );
  const { body } = await lab.agent.send('GET /v1/proposals?repository=acme/gitops&state=merged&limit=1');
  expect(body.proposals).toMatchObject([
    { stage: 'failed', detail: expect.stringContaining('PARTLY APPLIED') },
  ]);
  expect([comment, JSON.stringify(body), ...lab.logs, ...lab.logged].join()).not.toContain('CANARY');
});
