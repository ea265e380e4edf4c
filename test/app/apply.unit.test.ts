import { afterEach, expect, test, vi } from 'vitest';
import { decideApply } from '../../src/app/apply/decision.ts';
import { applyMergedPlans } from '../../src/app/apply/reconcile.ts';
import { decideNow } from '../../src/app/review/decisions.ts';
import { factsOf, factsOfPlan } from '../../src/footprint/facts.ts';
import { unplanned, withPlans } from '../../src/footprint/workspaces.ts';
import { ProvisoError } from '../../src/util/errors.ts';
import { created, factOf, planOf } from '../support/plan-json.ts';
import { configOf, fakePullRequest, HEAD, MERGE } from './fake-context.ts';

afterEach(() => void vi.useRealTimers());

const WORKSPACES = [{ name: 'network', path: 'network', appliedBy: 'proviso' }];
const FREEZE = { calendar: { freezes: [{ name: 'Sale', from: '2000-01-01', to: '2100-01-01' }] } };
const BUDGET = { policy: { maxMonthlyCostDelta: 10 } };
const teamRule = (when) => ({ policy: { rules: [{ name: 'no-queues', when, effect: 'refuse' }] } });

const planWith = (digest) =>
  factOf(planOf(created('terraform_data.queue')), {
    appliedBy: 'proviso',
    digest,
    cost: { monthlyDelta: 50, unpriced: [] },
  });
const [REVIEWED, MOVED] = [planWith('1111.2'), planWith('2222.2')];
const FILES = ['network/iam.tf'];
const costing = (plan, monthlyDelta, workspace = plan.workspace) => ({
  ...plan,
  workspace,
  cost: { monthlyDelta, unpriced: monthlyDelta === null ? ['terraform_data.queue'] : [] },
});

/** A merged pull request, with these decisions on its last card, whose apply job has stopped at `plan`. */
async function heldAt(
  plan,
  settings,
  {
    before = [] as string[],
    check = 'passed',
    isContributors = false,
    shown = [REVIEWED],
    isMeasured = true,
  } = {},
) {
  const provisional = factsOf({
    basis: 'dry-run',
    measuredAt: new Date().toISOString(),
    files: FILES,
    observed: [],
    workspaces: shown.map((one) => unplanned({ ...one, name: one.workspace, environment: undefined })),
  });
  const facts = withPlans(provisional, shown);
  const item = { report: { facts }, outcome: { check, mergedBy: 'ann', prediction: { commit: MERGE } } };
  const pull = fakePullRequest({
    settings: { workspaces: WORKSPACES, ...settings },
    item,
    state: 'merged',
    isContributors,
  });
  const { context, jobs, comments } = pull;
  pull.files.push(...FILES);
  if (isMeasured)
    pull.measuring.push(
      { id: 'check', subject: { kind: 'check' }, provisional },
      {
        subject: { kind: 'plan', head: HEAD, checkJob: 'check' },
        result: { outcome: 'planned', workspaces: shown },
      },
    );
  const { scope } = decideNow(context, {
    gate: { kind: 'merge', baseBranch: 'main', renewedAt: null },
    change: { base: HEAD, head: HEAD, branch: null, summary: null },
    facts,
    decisions: [],
  });
  context.item.decisions = before.map((kind: any) => ({
    kind,
    login: 'ann',
    head: HEAD,
    scope,
    reason: 'Agreed.',
  }));
  await applyMergedPlans(context);
  jobs[0].result = { outcome: 'differs', plan };
  await applyMergedPlans(context);
  const decision = () => decideApply(context, { commit: MERGE }, plan);
  const { code } = (await decision()).report;
  return {
    ...pull,
    verdict: async () => (await decision()).report.verdict.decision,
    card: () => comments.get('apply job 0'),
    /** The digests of the plans that later jobs were told they may apply. */
    released: () => jobs.slice(1).map(({ subject }) => subject.reviewed?.digest),
    async say(login, text) {
      const reply = await pull.say(login, text.replace('CODE', code));
      await applyMergedPlans(context);
      return reply;
    },
  };
}

test('a plan that differs is applied after a new approval, and not on the old one', async () => {
  const held = await heldAt(MOVED, {}, { before: ['approve'] });
  expect(held.card()).toMatch(/^\*\*NOT APPLIED[^]*Needs 1 approval[^]*\*\*NEEDS APPROVAL/);
  expect(await held.say('reader', 'approve CODE')).toContain('that is for');
  expect(held.released()).toEqual([]);
  await held.say('ben', 'approve CODE');
  expect([await held.verdict(), held.released()]).toEqual(['allow', [MOVED.digest]]);
});

test.each([
  ["a team's rule that refuses", 'size(facts.terraform) > 0', false],
  ["a team's rule that refuses a contributor's plan", 'size(facts.terraform) > 0', true],
  ['a rule that cannot be evaluated', 'facts.nothing > 1', false],
])('%s stops an apply whatever approvals there are', async (_name, when, isContributors) => {
  for (const plan of [MOVED, REVIEWED]) {
    const held = await heldAt(plan, teamRule(when), { before: ['approve'], isContributors });
    for (const login of ['ann', 'ben', 'root']) await held.say(login, 'approve CODE');
    expect(await held.say('ann', 'override CODE It is urgent.')).toContain('no limit fails');
    expect([await held.verdict(), held.released()]).toEqual(['refuse', []]);
    expect(held.card()).toMatch(/\*\*REFUSE[^]*`no-queues` \(refuses\)/);
  }
});

test.each([
  ['a freeze', FREEZE, 'change-window'],
  ['a budget', BUDGET, 'budget'],
])('%s needs an override after the merge, as before it', async (_name, settings, rule) => {
  const held = await heldAt(MOVED, settings, { before: ['approve', 'override'] });
  await held.say('ann', 'approve CODE');
  expect([await held.verdict(), held.released()]).toEqual(['refuse', []]);
  expect(held.card()).toContain('An approver can override it');
  expect(await held.say('ann', 'override CODE')).toContain('needs its reason');
  await held.say('ann', 'override CODE It is urgent.');
  expect(held.released()).toEqual([MOVED.digest]);
  expect(held.audited.find(({ type }) => type === 'override').details.rules).toEqual([rule]);
});

test.each([
  ['its override from before the merge', { before: ['approve', 'override'] }, 'allow'],
  ['an approval alone', { before: ['approve'] }, 'refuse'],
  ['a merge past the check', { before: ['approve', 'override'], check: 'bypassed' }, 'refuse'],
])('in a freeze, the reviewed plan with %s', async (_name, options, decision) =>
  expect(await (await heldAt(REVIEWED, FREEZE, options)).verdict()).toBe(decision),
);

test.each([
  ['its files', "facts.files.exists(f, f.endsWith('iam.tf'))", {}],
  ['its files, merged before its card', "facts.files.exists(f, f.endsWith('iam.tf'))", { isMeasured: false }],
  ['its other workspace', 'size(facts.terraform) > 1', { shown: [REVIEWED, costing(REVIEWED, 0, 'dns')] }],
])("a merge past the check does not get round a team's rule about %s", async (_name, when, options) => {
  const held = await heldAt(REVIEWED, teamRule(when), { check: 'bypassed', ...options });
  await held.say('ann', 'approve CODE');
  expect([await held.verdict(), held.released()]).toEqual(['refuse', []]);
});

test("a team's rule that the pull request met does not refuse its plan", async () => {
  const held = await heldAt(REVIEWED, teamRule("!facts.files.exists(f, f.endsWith('.tf'))"), {
    before: ['approve'],
  });
  expect(await held.verdict()).toBe('allow');
});

test.each(['budget', 'pace', 'change-window'])(
  "a team's rule that is called %s is no limit to override",
  async (name) => {
    const held = await heldAt(MOVED, { policy: { rules: [{ name, when: 'true' }] } });
    await held.say('ann', 'approve CODE');
    expect(await held.say('ann', 'override CODE It is urgent.')).toContain('no limit fails');
    expect([await held.verdict(), held.released()]).toEqual(['refuse', []]);
    expect(await held.say('ann', `explain team:${name}`)).toMatch(/the team's own.*Here: /);
  },
);

test.each([
  [
    'two workspaces that are each within it',
    costing(REVIEWED, 8),
    [costing(REVIEWED, 8), costing(REVIEWED, 8, 'dns')],
  ],
  ['a plan that the apply job cannot price', costing(REVIEWED, null), [REVIEWED]],
])('a merge past the check does not get round the budget with %s', async (_name, plan, shown) => {
  const held = await heldAt(plan, BUDGET, { check: 'bypassed', shown });
  await held.say('ann', 'approve CODE');
  expect([await held.verdict(), held.released()]).toEqual(['refuse', []]);
  await held.say('ann', 'override CODE It is urgent.');
  expect(held.released()).toEqual([REVIEWED.digest]);
});

test.each([
  ['brings it within the budget', -45, ['approve']],
  ['leaves it over a budget that was overridden', -20, ['approve', 'override']],
])('a plan needs no new override where a saving in another workspace %s', async (_name, saving, before) => {
  const shown = [REVIEWED, costing(REVIEWED, saving, 'dns')];
  expect(await (await heldAt(REVIEWED, BUDGET, { before, shown })).verdict()).toBe('allow');
});

test('a merge past the check does not get round `pace`', async () => {
  const growing = (from) => ({
    ...REVIEWED,
    capacity: [
      {
        address: 'pool',
        unit: 'node',
        from,
        to: from + 4,
        added: 4,
        removed: 0,
        replaced: 0,
        scalable: true,
      },
    ],
  });
  const held = await heldAt(growing(6), {}, { check: 'bypassed', shown: [growing(6)] });
  const mergedAt = new Date();
  held.recent.push({
    number: 7,
    mergedAt,
    facts: factsOfPlan(growing(2), configOf(), mergedAt.toISOString()),
  });
  await held.say('ann', 'approve CODE');
  expect([await held.verdict(), held.released()]).toEqual(['refuse', []]);
});

test('under a configuration that is not valid, nothing is approved and the end of a job is still told', async () => {
  const held = await heldAt(MOVED, teamRule('true'));
  Object.assign(held.context, {
    defaultBranch: new ProvisoError('bad-config', 'a typo'),
    config: configOf(),
  });
  expect(await held.say('ann', 'approve CODE')).toContain('is not valid: a typo');
  expect(held.released()).toEqual([]);
  await held.say('ann', 'recheck');
  held.jobs[1].result = { outcome: 'failed', reason: 'a typo' };
  await applyMergedPlans(held.context);
  expect(held.comments.get('apply job 1')).toMatch(/^\*\*NOT APPLIED[^]*a typo[^]*recheck/);
});

test('the end of a freeze applies nothing until a person asks', async () => {
  const held = await heldAt(MOVED, FREEZE);
  await held.say('ann', 'approve CODE');
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2100-02-01') });
  await applyMergedPlans(held.context);
  expect([await held.verdict(), held.released()]).toEqual(['allow', []]);
  expect(held.card()).toContain('To apply it, comment `/proviso recheck`');
  await held.say('ann', 'recheck');
  expect(held.released()).toEqual([MOVED.digest]);
});
