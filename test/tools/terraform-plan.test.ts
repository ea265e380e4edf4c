import { afterAll, beforeAll, expect, test } from 'vitest';
import { localBase } from '../../src/cli/local.ts';
import { clusterAccess } from '../../src/cluster/access.ts';
import { runTool as runAgentTool } from '../../src/handlers/gate.ts';
import { terraformPlan } from '../../src/tools/terraform-plan.ts';
import { eventually } from '../support/github.ts';
import { makeRepo } from '../support/repo.ts';
import { CONFIG } from '../support/review.ts';
import { runTool, startTerraformLab } from '../support/terraform.ts';

const MAIN = `variable "size" {
  type = number
}
variable "password" {
  sensitive = true
  default   = "CANARY-0123456789"
}
variable "path" {
  default = "main.tf"
}
resource "terraform_data" "disk" {
  count = var.size
}
resource "terraform_data" "login" {
  input = [var.password, length(file(var.path))]
}
`;
const FILES = {
  'infra/a/main.tf': MAIN,
  'infra/a/terraform.tfvars': 'size = 2\n',
  'infra/a/sizes/large.tfvars': 'size = 7\n',
  'infra/a/reads.tfvars': 'path = "terraform.tfvars"\n',
  'infra/a/prod.tfvars': 'size = 9\n',
};

let lab;
beforeAll(async () => {
  lab = await startTerraformLab();
});
afterAll(() => lab?.stop());

async function configure() {
  const workspaces =
    '  - {name: a, path: infra/a}\n  - {name: other, path: infra/other}\n  - {name: prod, path: infra/a, varFiles: [prod.tfvars]}\n';
  await lab.person.push('main', (read) => ({
    ...FILES,
    'infra/other/main.tf': 'resource "terraform_data" "other" {}\n',
    [CONFIG]: read(CONFIG)
      .replace('workspaces:\n', `workspaces:\n${workspaces}`)
      .replace('[queues]', '[a]\n    plansPerHour: 3'),
  }));
}

const ask = (args) =>
  lab.agent.send('POST /v1/tools/terraform_plan', { repository: 'acme/gitops', workspace: 'a', ...args });
const ended = (id) =>
  eventually(async () => {
    const { body } = await ask({ id });
    expect(body.status).not.toBe('running');
    return body;
  });

test('what is outside the scope, or would not be set or run, starts no job', async () => {
  await configure();
  const answers: unknown[] = [];
  for (const args of [
    { workspace: 'other' },
    { workspace: 'missing' },
    { vars: { password: 'CANARY-9876543210' } },
    { vars: { path: 'terraform.tfvars' } },
    { targets: ['-destroy'] },
    { id: '0'.repeat(24) },
  ]) {
    const { status, body } = await ask(args);
    answers.push(body.rule ?? status);
  }
  expect(answers).toEqual(['out-of-scope', 'out-of-scope', 'cannot-edit', 'cannot-edit', 400, 404]);
  for (const [varFile, detail] of [
    ['../other/a.tfvars', "within the workspace's folder"],
    ['main.tf', 'must be a .tfvars file'],
    ['missing.tfvars', 'has no file `missing.tfvars`'],
    ['prod.tfvars', 'may not reach'],
    ['reads.tfvars', 'could run new code'],
  ])
    expect((await ask({ varFile })).body.detail).toContain(detail);
  expect(lab.github.actions.runs).toEqual([]);
  expect((await lab.audit()) + lab.logged.join()).not.toContain('CANARY');
});

test('CI plans the default branch, with variables and targets, and nothing can be applied', async () => {
  const { status, body } = await ask({ waitSeconds: 0 });
  expect([status, body.status]).toEqual([202, 'running']);
  const whole = await ended(body.id);
  expect(whole).toMatchObject({
    summary: 'Plan: 3 to add, 0 to change, 0 to destroy.',
    level: expect.any(String),
  });
  const asked = await ask({ vars: { size: 5 }, targets: ['terraform_data.disk'] });
  expect(asked.body.detail).toBeUndefined();
  const part = await ended(asked.body.id);
  expect(part).toMatchObject({ status: 'passed', add: 5, destroys: [] });
  expect(JSON.stringify([whole, part, lab.logs])).not.toMatch(/CANARY|digest|Plan id/);
  const large = await ended((await ask({ varFile: 'sizes/large.tfvars' })).body.id);
  expect(large).toMatchObject({ add: 8, summary: expect.stringContaining('reads `sizes/large.tfvars`') });
  expect(lab.github.actions.runs.map(({ inputs }) => inputs.kind)).toEqual(['plan', 'plan', 'plan']);
  expect((await ask({})).status).toBe(429);
});

test('on a local clone it plans in place, against the state', async () => {
  const repo = makeRepo({
    ...FILES,
    [CONFIG]: 'workspaces: [{name: a, path: infra/a}]\n',
    '.gitignore': '.terraform*\n*.tfstate*\n',
  });
  await runTool('terraform', `${repo.dir}/infra/a`, 'apply', '-auto-approve');
  const base = await localBase({ repo: repo.dir, base: 'HEAD' });
  const session = { base, agent: null, access: clusterAccess('dry-run', { files: '/nonexistent' }) };
  const plan = async (size, more = {}) =>
    (await runAgentTool(terraformPlan, { workspace: 'a', vars: { size }, ...more }, session)).body;
  expect(await plan(1)).toMatchObject({ id: null, destroy: 1, destroys: ['terraform_data.disk[1]'] });
  expect(await plan(2)).toMatchObject({ status: 'passed', add: 0, destroy: 0 });
  expect(await plan(3, { varFile: 'sizes/large.tfvars' })).toMatchObject({ add: 1 });
  expect(repo.git('status', '--porcelain')).toBe('');
});
