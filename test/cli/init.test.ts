import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { tryCommand } from '../../lab/process/command.ts';
import { init as initHere } from '../../src/cli/setup/init.ts';
import { parseConfig } from '../../src/model/config.ts';
import { projectPath } from '../../src/paths.ts';
import { proviso } from '../support/cli.ts';
import { propose } from '../support/engine.ts';
import { change, workload, yaml } from '../support/manifests.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { deploymentYaml, SHOP } from '../support/shop.ts';

const WORKFLOW = '.github/workflows/proviso.yml';
const BACKEND = 'terraform {\n  backend "s3" {}\n}\n';

const init = ({ dir }, ...args) => proviso(['init', '--repo', dir, ...args]);
/** In this process, which saves starting one. Gives what it prints. */
async function printedBy(repo, flags = {}) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await initHere({ repo: repo.dir, yes: true, ...flags });
    return write.mock.calls.join('');
  } finally {
    write.mockRestore();
  }
}
const read = ({ dir }, path) => readFileSync(join(dir, path), 'utf8');
const lint = ({ dir }) => execFileSync('actionlint', [WORKFLOW], { cwd: dir, encoding: 'utf8' });
const sync = (cluster) => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: apps, namespace: flux-system }
spec: { path: ./apps/${cluster}, prune: true, sourceRef: { kind: GitRepository, name: flux-system } }
`;

test('it writes what a repository with two clusters and Terraform needs, and only once', async () => {
  const repo = makeRepo({
    'clusters/production/apps.yaml': sync('production'),
    'clusters/staging/apps.yaml': sync('staging'),
    'apps/production/web.yaml': deploymentYaml('shop', 'web'),
    'apps/staging/web.yaml': deploymentYaml("'no'", 'web'),
    'infra/net/main.tf': `\uFEFF${BACKEND}module "vpc" {\n  source = "../vpc"\n}\n`.replaceAll('\n', '\r\n'),
    'infra/net/prod.tfvars': '',
    'infra/net/prod.tfbackend': '',
    'infra/net/dev.tfvars': '',
    'infra/vpc/main.tf': 'variable "cidr" {}\n',
    'infra/dns/main.tf': BACKEND,
    'infra/dns/terraform.tfvars': '',
    'infra/draft/main.tf': 'resource "',
  });
  const { status, stdout } = await init(repo);
  expect(status).toBe(0);
  expect(stdout).toMatch(/production\/apps.*Found 4 targets.*Found 4 Terraform workspaces/s);

  const [token] = /proviso_\w{64}/.exec(stdout)!;
  const text = read(repo, '.github/proviso.yml');
  expect(text).not.toContain(token);
  expect(parseConfig(text)).toMatchObject({
    clusters: [
      { name: 'production', environment: 'production', context: 'production' },
      { name: 'staging', environment: 'staging', context: 'staging' },
    ],
    workspaces: [
      { path: 'infra/dns', varFiles: [] },
      {
        path: 'infra/net',
        varFiles: ['prod.tfvars'],
        backendConfig: ['prod.tfbackend'],
        environment: 'production',
      },
    ],
    agents: [
      {
        tokenSha256: createHash('sha256').update(token).digest('hex'),
        namespaces: ['no', 'shop'],
        workspaces: [],
      },
    ],
    policy: { approvals: { allowSelfApproval: false } },
  });
  expect(parseConfig(text.replaceAll(/^ {2}# (?=[- ])/gm, '  ')).workspaces).toHaveLength(4);
  const bindings = parseAllDocuments(read(repo, '.github/proviso/rbac/3-ci.yaml'), { version: '1.1' }).map(
    (one) => one.toJS(),
  );
  expect(bindings.flatMap(({ metadata }) => metadata.namespace ?? [])).toEqual(['flux-system', 'no', 'shop']);
  expect(lint(repo)).toBe('');
  expect(new Set(read(repo, WORKFLOW).match(/(?<=uses: )[^@\n]+/g))).toEqual(
    new Set(['actions/checkout', './.github/proviso/action']),
  );

  writeFileSync(join(repo.dir, WORKFLOW), '# mine\n');
  repo.commit({ '.github/proviso/ruleset/merge.json': null });
  const again = await printedBy(repo, { solo: true });
  expect(again).toContain('No agent token was made');
  expect(again.match(/\S+(?=, which is not what)/g)).toEqual([WORKFLOW]);
  expect(repo.git('status', '--porcelain')).toBe('?? .github/proviso/ruleset/merge.json');
});

test('on a terminal it asks, and asks again after a wrong answer', async () => {
  const repo = makeRepo(SHOP);
  const command = 'cloud login --write "$KUBECONFIG" # as: ci';
  const answers = [
    'self-hosted, linux',
    'password',
    'command',
    command,
    'ci@example.com',
    'y',
    'acme/proviso@v1',
    '',
  ];
  const { output } = await tryCommand(
    'python3',
    ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', process.execPath, projectPath('bin/proviso'), 'init'],
    { dir: tempDir(), cwd: repo.dir, stdin: `${answers.join('\n')}\n` },
  );
  expect(output).toContain('That must be kubeconfig, in-cluster or command');
  const { check, plan } = parse(read(repo, WORKFLOW)).jobs;
  expect([check['runs-on'], plan['runs-on']]).toEqual([['self-hosted', 'linux'], 'ubuntu-latest']);
  expect(check.steps.slice(1)).toMatchObject([
    { run: `umask 077\n${command}\n` },
    { uses: 'acme/proviso@v1' },
  ]);
  expect(lint(repo)).toBe('');
  expect(parseConfig(read(repo, '.github/proviso.yml')).policy.approvals.allowSelfApproval).toBe(true);
});

test('the in-cluster login writes a kubeconfig from the token of its pod', async () => {
  const repo = makeRepo(SHOP);
  expect(await printedBy(repo, { login: 'in-cluster', runsOn: 'self-hosted' })).toContain('Node 20');
  expect(lint(repo)).toBe('');
  const dir = tempDir();
  writeFileSync(join(dir, 'token'), 'a.b.c');
  const { run } = parse(read(repo, WORKFLOW)).jobs.check.steps[1];
  execFileSync('bash', ['-e', '-c', run], {
    env: { PATH: process.env.PATH, ACCOUNT: dir, RUNNER_TEMP: dir },
  });
  expect(parse(read({ dir }, 'proviso.kubeconfig'))).toMatchObject({
    users: [{ user: { token: 'a.b.c' } }],
    clusters: [{ cluster: { 'certificate-authority': join(dir, 'ca.crt') } }],
  });
});

test.each([
  [{ action: 'proviso' }, '--action must be OWNER/NAME@REF'],
  [{ login: 'command' }, '--login-command is required'],
  [{ loginCommand: 'true', ciUser: "a' || true" }, '--ci-user must be'],
])('%j is refused, and nothing is written', async (flags, message) => {
  const repo = makeRepo(SHOP);
  await expect(printedBy(repo, flags)).rejects.toThrow(message);
  expect(repo.git('status', '--porcelain')).toBe('');
});

test('where there is nothing to measure, init says so and the doctor passes nothing', async () => {
  const dir = tempDir();
  execFileSync('git', ['init', '--quiet', dir]);
  await expect(printedBy({ dir })).rejects.toThrow('commit your manifests first');
  const repo = makeRepo({ 'README.md': '' });
  expect(await printedBy(repo)).toContain('1. Nothing was found to measure');
  expect((await proviso(['doctor', '--repo', repo.dir])).stdout).toContain(
    'NOT TESTED  Every target renders',
  );
});

test('it writes nothing through a link', async () => {
  const outside = tempDir();
  await expect(printedBy(makeRepo({ ...SHOP, '.github/proviso': { link: outside } }))).rejects.toThrow(
    '.github/proviso is not a folder',
  );
  expect(readdirSync(outside)).toEqual([]);
});

test.each([
  [[1, 1, 3], 'allow'],
  [[1, 2, 3], 'refuse'],
])('with workloads of %j replicas, the first image bump of a lone pod gets: %s', async (sizes, decision) => {
  const repo = makeRepo({
    'shop/all.yaml': yaml(...sizes.map((replicas, index) => workload(`w${index}`, { replicas }))),
  });
  await printedBy(repo);
  repo.commit({});
  expect((await propose(repo, change('set_image', 'w0', { tag: 'v2' }))).verdict.decision).toBe(decision);
});

test.each([
  ['git@github.com:acme/shop.git', { name: 'proviso-check', deployment: false }],
  ['https://github.example.com/acme/shop', 'proviso-check'],
])('the workflow for %s pins its actions, and common ignore rules hide no file', async (url, environment) => {
  const repo = makeRepo({ ...SHOP, '.gitignore': '*kubeconfig*\n*secret*\n*token*\n' });
  repo.git('remote', 'add', 'origin', url);
  await printedBy(repo);
  const { jobs } = parse(read(repo, WORKFLOW));
  expect([jobs.check.environment, jobs.apply.environment]).toEqual([environment, 'proviso-apply']);
  expect(read(repo, WORKFLOW)).not.toMatch(/uses: (?!\.\/|\S+@[\da-f]{40} )/);
  expect(lint(repo)).toBe('');
  expect(repo.git('status', '--short', '--ignored', '--untracked-files')).not.toContain('!!');
});
