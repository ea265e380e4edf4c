import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { WORKFLOW_PATH } from '../../src/model/config.ts';
import { projectPath } from '../../src/paths.ts';
import { runCommand } from '../process/command.ts';
import { RELEASES } from './releases.ts';

export const REPOSITORY = 'acme/gitops';
const COMMITTER = 'Acme release pipeline <releases@example.com>';
const SECONDS_BETWEEN_COMMITS = 6 * 60 * 60;

export interface Seed {
  /** A work tree on `main`. */
  dir: string;
  head: string;
  /** The token of `sre-agent`. */
  agentToken: string;
}

interface Commit {
  message: string;
  /** What the placeholders in files/ stand for at this commit. */
  values: Record<string, string | undefined>;
}

/** Makes the demo's GitOps repository in `dir`. `repoUrl` is what its Applications call it. */
export async function seedRepository(
  dir: string,
  repoUrl = `https://github.example.com/${REPOSITORY}.git`,
): Promise<Seed> {
  const agentToken = randomBytes(24).toString('base64url');
  const commits = history({
    REPO_URL: repoUrl,
    STATE_PATH: `${dir}.tfstate`,
    TOKEN_SHA256: createHash('sha256').update(agentToken).digest('hex'),
  });
  mkdirSync(dir, { recursive: true });
  const git = (args: string[], stdin?: string): Promise<string> => runCommand('git', args, { dir, stdin });
  await git(['init', '--initial-branch=main']);
  await git(['fast-import', '--quiet'], fastImportStream(commits));
  await git(['reset', '--hard']);
  return { dir, head: (await git(['rev-parse', 'HEAD'])).trim(), agentToken };
}

function history(constants: Commit['values']): Commit[] {
  let values = { ...constants };
  for (const { placeholder, tags } of RELEASES) values[placeholder] = tags[0];
  const commits = [{ message: 'Describe the shop and its cluster', values }];
  for (const { name, placeholder, tags } of RELEASES) {
    for (const tag of tags.slice(1)) {
      values = { ...values, [placeholder]: tag };
      commits.push({ message: `Release ${name} ${tag}`, values });
    }
  }
  return commits;
}

function fastImportStream(commits: Commit[]): string {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const files = templates();
  const now = Math.floor(Date.now() / 1000);
  return commits
    .flatMap(({ message, values }, index) => [
      'commit refs/heads/main\n',
      `committer ${COMMITTER} ${now - (commits.length - index) * SECONDS_BETWEEN_COMMITS} +0000\n`,
      data(`${message}\n`),
      ...files.map(([path, template]) => {
        const text = template.replaceAll(/\$(\w+)/g, (whole, name: string) => values[name] ?? whole);
        return `M 100644 inline ${path}\n${data(text)}`;
      }),
    ])
    .join('');
}

function templates(): [path: string, template: string][] {
  const root = projectPath('lab/seed/files');
  const files = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return [
    ...files.map((file): [string, string] => [relative(root, file), readFileSync(file, 'utf8')]),
    [WORKFLOW_PATH, readFileSync(projectPath('deploy/workflow/proviso.yml'), 'utf8')],
  ];
}
