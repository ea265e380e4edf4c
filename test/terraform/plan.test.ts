import { spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { proviso } from '../support/cli.ts';
import { rulesOf } from '../support/engine.ts';
import { eventually } from '../support/github.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { CONFIG, replacing } from '../support/review.ts';
import { runTool, setVars, startTerraformLab } from '../support/terraform.ts';

const MAIN = `variable "size" {
  type = number
}

variable "password" {
  type      = string
  sensitive = true
  default   = "CANARY-0123456789"
}

module "disk" {
  source = "../modules/disk"
  size   = var.size
}

resource "terraform_data" "login" {
  input = { password = var.password, size = var.size }
}
`;
const DISK = 'variable "size" {}\n\nresource "terraform_data" "disk" {\n  triggers_replace = var.size\n}\n';

/** Two workspaces that share a module, of which `a` has been applied, with its state in its folder. */
async function applied(tool = 'terraform') {
  const repo = makeRepo({
    [CONFIG]: `workspaces:\n  - {name: a, path: infra/a, tool: ${tool}}\n  - {name: b, path: infra/b, tool: ${tool}}\n`,
    '.gitignore': '.terraform*\n*.tfstate*\n',
    'infra/modules/disk/main.tf': DISK,
    ...Object.fromEntries(
      ['a', 'b'].flatMap((name) => [
        [`infra/${name}/main.tf`, MAIN],
        [`infra/${name}/terraform.tfvars`, 'size = 1 # in GiB\n'],
      ]),
    ),
  });
  await runTool(tool, `${repo.dir}/infra/a`, 'init');
  await runTool(tool, `${repo.dir}/infra/a`, 'apply', '-auto-approve');
  return repo;
}
const run = (repo, args, stdin?) => proviso([...args, '--format', 'json'], { cwd: repo.dir, stdin });
const propose = (repo, intent, ...flags) => run(repo, ['propose', '-', ...flags], JSON.stringify(intent));

test.each(['terraform', 'tofu'])(
  'with %s, the command line plans the workspace that changes, against its state',
  async (tool) => {
    const repo = await applied(tool);
    const result = await propose(repo, setVars('a', { size: 2 }));
    const { facts, branch } = result.json();
    expect(facts.terraform).toMatchObject([
      { workspace: 'a', add: 1, change: 1, destroy: 1, replaces: ['module.disk.terraform_data.disk'] },
    ]);
    expect([result.status, repo.read(branch, 'infra/a/terraform.tfvars').trim()]).toEqual([
      2,
      'size = 2 # in GiB',
    ]);
    expect(result.stdout + result.stderr).not.toContain('CANARY');
    expect(repo.git('status', '--porcelain')).toBe('');
  },
);

test('a shared module reaches both workspaces, and nothing passes unplanned', async () => {
  const repo = await applied();
  repo.commit({ 'infra/modules/disk/main.tf': `${DISK}\nresource "terraform_data" "spare" {}\n` });
  const check = async (...flags) => (await run(repo, ['check', '--base', 'HEAD^', ...flags])).json();
  expect((await check()).facts.terraform).toMatchObject([
    { workspace: 'a', add: 1 },
    { workspace: 'b', add: 3 },
  ]);
  expect(await check('--offline')).toMatchObject({
    facts: { terraform: [{ add: null }, { add: null }], undo: { kind: null } },
    verdict: { decision: 'needs-approval', provisional: true },
  });
});

test('new code is planned only with --run-code, and an error names its place and no value', async () => {
  const repo = await applied();
  repo.commit({ 'infra/a/read.tf': 'locals {\n  key = file("CANARY-path")\n}\n' });
  const check = async (...flags) => (await run(repo, ['check', '--base', 'HEAD^', ...flags])).json();
  expect((await check()).facts.terraform).toMatchObject([
    { status: 'not-run', runsCode: [expect.any(String)] },
  ]);
  const report = await check('--run-code');
  expect(rulesOf(report)).toContain('dry-run-rejected');
  expect(report.facts.terraform[0].note).toMatch(/Invalid function argument \(`read.tf:2`\)$/);
});

test('a plan made elsewhere needs no repository, and a file that is no plan is named', async () => {
  const repo = await applied();
  const [folder, elsewhere] = [`${repo.dir}/infra/a`, tempDir()];
  await runTool('terraform', folder, 'plan', '-destroy', '-out=plan');
  writeFileSync(
    `${elsewhere}/plan.json`,
    `\uFEFF${(await runTool('terraform', folder, 'show', '-json', 'plan')).stdout}`,
  );
  const result = await run({ dir: elsewhere }, ['check', '--plan-json', 'plan.json']);
  expect(result.json()).toMatchObject({
    base: null,
    facts: { terraform: [{ destroy: 2 }] },
    verdict: { decision: 'needs-approval', provisional: false },
  });
  expect(result.stdout).not.toContain('CANARY');
  expect((await run({ dir: folder }, ['check', '--plan-json', 'main.tf'])).json().error.message).toContain(
    'terraform show -json',
  );
  expect((await run({ dir: folder }, ['check', '--plan-json', 'terraform.tfstate'])).status).toBe(1);
});

test('a targeted OpenTofu plan does not pass, and a whole one does', async () => {
  const folder = `${(await applied('tofu')).dir}/infra/a`;
  const statusOf = async (...flags) => {
    await runTool('tofu', folder, 'plan', '-var=size=2', '-out=plan', ...flags);
    writeFileSync(`${folder}/plan.json`, (await runTool('tofu', folder, 'show', '-json', 'plan')).stdout);
    const [{ status, note }] = (await run({ dir: folder }, ['check', '--plan-json', 'plan.json'])).json()
      .facts.terraform;
    return [status, note];
  };
  expect(await statusOf('-target=module.disk')).toEqual([
    'unavailable',
    expect.stringContaining('`terraform_data.login`'),
  ]);
  expect(await statusOf()).toEqual(['passed', null]);
});

test("a workspace that is not listed, or not the agent's, is refused", async () => {
  const repo = makeRepo({
    [CONFIG]: 'workspaces: [{name: network, path: infra}]\nagents: [{name: bot}]\n',
    'infra/main.tf': 'variable "size" {}\n',
  });
  expect((await propose(repo, setVars('netwrk', { size: 2 }))).json().verdict.reasons).toMatchObject([
    { rule: 'facts-unavailable', remedy: 'Did you mean `network`?' },
  ]);
  expect(rulesOf((await propose(repo, setVars('network', { size: 2 }), '--agent', 'bot')).json())).toEqual([
    'out-of-scope',
  ]);
});

test('a held lock fails the check, and so does the time limit', async ({ onTestFinished }) => {
  const lab = await startTerraformLab();
  onTestFinished(() => lab.stop());
  const intent = setVars('queues', { queues: { refunds: { retention_days: 1 } } });
  // An apply that waits for its "yes" holds the lock.
  const folder = `${lab.seed.dir}/infra/queues`;
  await runTool('terraform', folder, 'init');
  const holder = spawn('terraform', ['apply', '-var=queues={a={retention_days=1}}'], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, CHECKPOINT_DISABLE: '1' },
  });
  onTestFinished(() => void holder.kill('SIGKILL'));
  await eventually(() => expect(existsSync(`${lab.dir}/.seed.tfstate.lock.info`)).toBe(true));
  const pull = await lab.propose(intent);
  expect((await pull.becomes('failure')).output.title).toMatch(
    /facts-unavailable.*Error acquiring the state lock/,
  );

  await lab.person.push('main', replacing(CONFIG, '    appliedBy', '    timeout: 3s\n    appliedBy'));
  await pull.shows('did not finish in 3 seconds');
  await pull.becomes('failure');
});
