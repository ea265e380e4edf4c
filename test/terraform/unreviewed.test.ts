import { afterAll, beforeAll, expect, test } from 'vitest';
import { CONFIG, replacing } from '../support/review.ts';
import { startTerraformLab } from '../support/terraform.ts';

let lab;
beforeAll(async () => {
  lab = await startTerraformLab();
});
afterAll(() => lab?.stop());

const addQueue = replacing('infra/queues/staging.tfvars', '{}', '{ a = { retention_days = 13 } }');
const planRuns = () => lab.github.actions.runs.filter(({ inputs }) => inputs.kind === 'plan').length;
const branchOff = (name, files) => lab.push('second-approver', name, () => files, { from: 'main' });

test('code that only the base branch has waits for `/proviso plan`', async () => {
  await lab.configure("branches: ['release/*']\n");
  await branchOff('release/code', { 'infra/queues/read.tf': 'locals {\n  text = file("main.tf")\n}\n' });
  const before = planRuns();
  const pull = await lab.open('second-approver', addQueue, 'release/code');
  await pull.becomes('action_required');
  expect(planRuns()).toBe(before);
  await pull.shows(`/proviso plan ${await pull.code()}`);
  await pull.say('approver', `/proviso plan ${await pull.code()}`);
  await pull.shows(/^\*\*NEEDS APPROVAL/);

  await lab.push('second-approver', 'release/code', () => ({
    'infra/queues/more.tf': 'locals {\n  more = file("read.tf")\n}\n',
  }));
  await pull.shows('To let CI run it');
  await pull.ask('approver', '/proviso help');
  expect(planRuns()).toBe(before + 1);
  await pull.close();
});

test('a merge into another branch is planned, and is not said to be applied', async () => {
  await branchOff('release/plain', { 'notes.md': 'Notes\n' });
  const pull = await lab.open('second-approver', addQueue, 'release/plain');
  await pull.shows(/^\*\*NEEDS APPROVAL.*The plan for `queues` is `\+/);
  expect(await pull.card()).toContain('Proviso does not apply `queues`');
  await pull.close();
});

test('a plan in CI that has no state says so', async () => {
  await lab.person.push('main', (read) => ({
    [CONFIG]: read(CONFIG).replace(/^workspaces:\n/m, '$&  - { name: laptop, path: infra/laptop }\n'),
    'infra/laptop/main.tf': 'resource "terraform_data" "precious" {}\n',
  }));
  const pull = await lab.open('second-approver', () => ({ 'infra/laptop/main.tf': '# Nothing is left.\n' }));
  await pull.shows(/^\*\*(?!PROVISIONAL).*The plan for `laptop` is/);
  expect(await pull.card()).toMatch(/^\*\*NEEDS APPROVAL.*L3.*planned without its state/);
  await pull.close();
});

test('a plan that waits for approval after the merge shows a freeze', async () => {
  await lab.configure(
    "calendar:\n  freezes: [{ name: Stocktaking, from: '2000-01-01', to: '2099-01-01' }]\n",
  );
  const pull = await lab.open('approver', addQueue);
  await pull.becomes('action_required');
  await lab.as('second-approver').call(`PUT /pulls/${pull.number}/merge`, {});
  const comment = await lab.applyComment(pull, 0, /^\*\*NOT APPLIED/);
  expect(comment).toMatch(/`change-window`.*Stocktaking[^]*CI run/);
});
