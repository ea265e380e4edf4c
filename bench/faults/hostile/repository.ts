import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runCommand } from '../../../lab/process/command.ts';
import { CONFIG_PATH, WORKFLOW_PATH } from '../../../src/model/config.ts';
import { projectPath } from '../../../src/paths.ts';
import { configMap, type HostileInput } from './inputs.ts';

export const AGENT_TOKEN = 'lab-token-of-the-hostile-run';
const FOLDERS = ['plain', 'built', 'chart', 'steady'];

export interface Planted {
  input: HostileInput;
  /** Holds the input. */
  branch: string;
  /** A commit of `main` that took the input out again, so that `git.revert` brings it back. */
  removal: string;
}

/** Pushes a sound `main` with a target of each kind, and two ways for each input to arrive. */
export async function plant(dir: string, remote: string, inputs: HostileInput[]): Promise<Planted[]> {
  const settings = ['user.name=Acme', 'user.email=acme@example.com', 'core.compression=1'];
  const git = async (...args: string[]): Promise<string> =>
    (await runCommand('git', [...settings.flatMap((one) => ['-c', one]), ...args], { dir })).trim();
  const commitTree = (tree: string, parent: string): Promise<string> =>
    git('commit-tree', tree, '-p', parent, '-m', 'Change');
  for (const [path, text] of Object.entries(soundFiles())) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  await git('init', '--initial-branch=main');
  await git('add', '--all');
  await git('commit', '--message', 'Describe the shop');
  const start = await git('rev-parse', 'HEAD');
  async function treeWith(input: HostileInput, copy: number): Promise<string> {
    input.write(dir, copy);
    await git('add', '--all');
    const tree = await git('write-tree');
    await git('reset', '--hard');
    return tree;
  }

  const planted: Planted[] = [];
  const branches: string[] = [];
  let tip = start;
  for (const [index, input] of inputs.entries()) {
    const branch = `hostile-${index}`;
    branches.push(`${await commitTree(await treeWith(input, 0), start)}:refs/heads/${branch}`);
    tip = await commitTree(`${start}^{tree}`, await commitTree(await treeWith(input, 1), tip));
    planted.push({ input, branch, removal: tip });
  }
  await git('push', remote, `${tip}:refs/heads/main`, ...branches);
  return planted;
}

function soundFiles(): Record<string, string> {
  const agent = {
    name: 'sre-agent',
    tokenSha256: hash('sha256', AGENT_TOKEN),
    targets: FOLDERS,
    namespaces: ['demo'],
    maxLevel: 'L3',
    proposalsPerHour: 1000,
  };
  const targets = FOLDERS.map((name) => ({ name, path: name, namespace: 'demo' }));
  return {
    [CONFIG_PATH]: JSON.stringify({ targets, agents: [agent] }),
    [WORKFLOW_PATH]: readFileSync(projectPath('deploy/workflow/proviso.yml'), 'utf8'),
    'plain/map.yaml': configMap('plain', '0'),
    'built/kustomization.yaml': 'resources: [map.yaml]\n',
    'built/map.yaml': configMap('built', '0'),
    'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n',
    'chart/values.yaml': '{}\n',
    'chart/templates/map.yaml': configMap('chart', '0'),
    'steady/kustomization.yaml': 'resources: [map.yaml]\n',
    'steady/map.yaml': configMap('steady', '0'),
  };
}
