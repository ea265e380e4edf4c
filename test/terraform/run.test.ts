import { writeFileSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { findProgram } from '../../lab/process/environment.ts';
import { checkOutWorkspaces, planWorkspaces } from '../../src/flows/terraform/plan.ts';
import { Repository } from '../../src/git/repository.ts';
import { parseConfig } from '../../src/model/config.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

afterEach(() => void vi.unstubAllEnvs());

async function planned(files, settings = '', options = {}) {
  const repository = new Repository(makeRepo(files).dir);
  const config = parseConfig(`workspaces: [{name: a, path: infra, ${settings}}]`);
  const base: any = { repository, layout: { config } };
  const checkouts = await checkOutWorkspaces(tempDir(), base, (await repository.commit('HEAD')).tree, ['a']);
  return (await planWorkspaces(base, checkouts, options))[0];
}

function onPath(name, script) {
  const dir = tempDir();
  writeFileSync(`${dir}/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv('PATH', `${dir}:${process.env.PATH}`);
}

const TWO = { 'infra/main.tf': 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n' };

test('the digest covers what a provisioner runs, through local values, variables and files', async () => {
  const state = tempDir();
  const main = (onFailure = 'fail') => `terraform {
  backend "local" { path = "${state}/a.tfstate" }
}
variable "word" { default = "a" }
variable "unused" { default = "a" }
locals { command = "echo \${var.word} \${file("\${path.module}/note.txt")}" }
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command    = local.command
    on_failure = ${onFailure}
  }
}
`;
  const digestWith = async (files) =>
    (
      await planned({ 'infra/main.tf': main(), 'infra/note.txt': 'a', ...files }, 'appliedBy: proviso', {
        key: 'k'.repeat(32),
      })
    )?.digest;
  const reviewed = await digestWith({});
  expect(reviewed).toMatch(/^[\da-f]{64}\.2$/);
  expect(await digestWith({ 'infra/terraform.tfvars': 'unused = "b"\n', 'README.md': 'a' })).toBe(reviewed);
  const others = [
    await digestWith({ 'infra/terraform.tfvars': 'word = "b"\n' }),
    await digestWith({ 'infra/note.txt': 'b' }),
    await digestWith({ 'infra/main.tf': main('continue') }),
  ];
  vi.stubEnv('TF_VAR_word', 'c');
  expect(new Set([reviewed, ...others, await digestWith({})]).size).toBe(5);
});

test('a Terraform whose `init` has no `-json` plans, and an error in `init` names its place', async () => {
  onPath('terraform', `case "$*" in init*-json*) exit 1;; esac\nexec ${findProgram('terraform')} "$@"`);
  expect(await planned(TWO)).toMatchObject({ status: 'passed', add: 2 });
  expect(await planned({ 'infra/main.tf': 'resource "a" "b" {\n' })).toMatchObject({
    status: 'rejected',
    note: '`terraform init` failed: Unclosed configuration block (`main.tf:1`)',
  });
});

test('a target that OpenTofu is given is marked, whoever gives it', async () => {
  expect(await planned(TWO, 'tool: tofu', { targets: ['terraform_data.a'] })).toMatchObject({
    status: 'passed',
    caveats: ['The plan is targeted: it covers only `terraform_data.a`'],
  });
  vi.stubEnv('TF_CLI_ARGS_plan', '-target=terraform_data.a');
  expect(await planned(TWO, 'tool: tofu')).toMatchObject({ status: 'unavailable', add: 1 });
});

test.each([
  ["echo 'Error: `infracost diff` is no longer supported.' >&2; exit 1", 'version 2 removed'],
  ['echo CANARY >&2; exit 3', 'ended with status 3'],
  ['echo CANARY', 'printed no JSON'],
])("Infracost's failure is named: %s", async (script, cause) => {
  onPath('infracost', script);
  const plan = await planned(TWO, 'infracost: true');
  expect(plan).toMatchObject({ status: 'passed', caveats: [expect.stringContaining(cause)] });
  expect(JSON.stringify(plan)).not.toContain('CANARY');
});
