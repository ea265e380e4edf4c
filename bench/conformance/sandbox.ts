import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import { ProbotOctokit } from 'probot';
import { runGit } from '../../src/git/run-git.ts';

export interface Access {
  apiUrl: string;
  webUrl: string;
  repository: string;
  appId: number;
  privateKey: string;
  /** Of an admin of the repository, who may change workflows. */
  adminToken: string;
  /** An empty folder for the clone. */
  dir: string;
  /** How long GitHub may take before something counts as not having happened. */
  patienceSeconds: number;
  /** Has a person open a page in a browser that is signed in to GitHub, and answer a question about it. */
  ask: (url: string, question: string) => Promise<boolean>;
}

export type Who = 'admin' | 'app';

/** A throw-away repository, as its admin and as the App. */
export interface Sandbox extends Access, Record<Who, Octokit> {
  at: { owner: string; repo: string };
  defaultBranch: string;
  /** A name that no earlier run has used. */
  unique: (name: string) => string;
  /** Adds a file to the clone's last commit, and gives the new commit. */
  commit: (path: string, text?: string) => Promise<string>;
  push: (who: Who, refspec: string) => Promise<unknown>;
  /** Gives undefined if `probe` finds nothing in time. */
  eventually: <T>(probe: () => Promise<T | undefined>) => Promise<T | undefined>;
}

const LOOKS = 20;
const AUTHOR = ['-c', 'user.name=Proviso conformance run', '-c', 'user.email=conformance@example.com'];

export async function openSandbox(access: Access): Promise<Sandbox> {
  const { apiUrl: baseUrl, appId, privateKey, adminToken, dir } = access;
  const [owner = '', repo = ''] = access.repository.split('/');
  if (!/conformance/i.test(repo))
    throw new Error(
      'The run pushes to the default branch, so the name of its repository must contain "conformance".',
    );
  const at = { owner, repo };
  const { apps } = new ProbotOctokit({ baseUrl, auth: { appId, privateKey } }).rest;
  const { id: installation_id } = (await apps.getRepoInstallation(at)).data;
  const { token } = (await apps.createInstallationAccessToken({ installation_id })).data;
  const tokens = { admin: adminToken, app: token };
  // A refusal is often the answer, so it is not logged.
  const log = { ...console, debug() {}, info() {}, error() {} };
  const clientOf = (who: Who): Octokit => new Octokit({ baseUrl, auth: tokens[who], log });
  const { clone_url: url, default_branch: defaultBranch } = (await clientOf('admin').repos.get(at)).data;

  async function git(who: Who, ...args: string[]): Promise<string> {
    // Other users of the machine could read a token among the arguments.
    const env = {
      ...process.env,
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'http.extraHeader',
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`x-access-token:${tokens[who]}`)}`,
    };
    const { status, stdout, stderr } = await runGit([...AUTHOR, ...args], { cwd: dir, env });
    if (status !== 0) throw new Error(stderr);
    return stdout.trim();
  }
  await git('admin', 'clone', url, '.');
  const run = randomBytes(3).toString('hex');
  return {
    ...access,
    at,
    defaultBranch,
    admin: clientOf('admin'),
    app: clientOf('app'),
    unique: (name) => `${name}-${run}`,
    async commit(path, text = `${run}\n`) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text);
      await git('admin', 'add', path);
      await git('admin', 'commit', '--message', `Add ${path}`);
      return git('admin', 'rev-parse', 'HEAD');
    },
    push: (who, refspec) => git(who, 'push', url, refspec),
    async eventually(probe) {
      for (let looks = 0; looks < LOOKS; looks++) {
        const found = await probe();
        if (found !== undefined) return found;
        await sleep((access.patienceSeconds * 1000) / LOOKS);
      }
      return undefined;
    },
  };
}
