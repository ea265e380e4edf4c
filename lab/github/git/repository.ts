import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type GitCall, runGit } from './run.ts';

export const DEFAULT_BRANCH = 'main';
export const NO_COMMIT = '0'.repeat(40);

/** Forks share the repository's objects, as on GitHub. Their branches can be pushed to but are never listed. */
const FORKS = 'refs/forks';

const SERVER_CONFIG = `[receive]
  hideRefs = refs/pull
  autogc = false
[uploadpack]
  hideRefs = ${FORKS}
  allowAnySHA1InWant = true
  allowFilter = true
[core]
  quotePath = false
`;

const UPDATE_HOOK = `#!/bin/sh
if [ "$1" = "$PROTECTED_REF" ]; then
  echo "error: GH006: Protected branch update failed for $1." >&2
  exit 1
fi
`;

export function branchRef(branch: string): string {
  return `refs/heads/${branch}`;
}

export function shortRef(ref: string): string {
  return ref.replace(/^refs\/(heads|tags)\//, '');
}

export class BareRepository {
  readonly dir: string;

  private constructor(dir: string) {
    this.dir = dir;
  }

  static async create(root: string, fullName: string): Promise<BareRepository> {
    const repository = new BareRepository(resolve(root, `${fullName}.git`));
    await mkdir(join(repository.dir, 'hooks'), { recursive: true });
    await repository.output(['init', '--bare', '--template=', `--initial-branch=${DEFAULT_BRANCH}`]);
    await appendFile(join(repository.dir, 'config'), SERVER_CONFIG);
    await writeFile(join(repository.dir, 'hooks', 'update'), UPDATE_HOOK, { mode: 0o755 });
    return repository;
  }

  async output(args: string[], call?: GitCall): Promise<string> {
    const { status, stdout, stderr } = await runGit(this.dir, args, call);
    if (status !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    return stdout.toString();
  }

  /** For the commands that answer "no" with status 1. */
  async #answer(args: string[]): Promise<string | undefined> {
    const { status, stdout, stderr } = await runGit(this.dir, args);
    if (status !== 0 && status !== 1) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    return status === 0 ? stdout.toString().trim() : undefined;
  }

  async refs(): Promise<Map<string, string>> {
    return new Map([...(await this.#refsWithForks())].filter(([ref]) => !ref.startsWith(`${FORKS}/`)));
  }

  async forkTip(owner: string, branch: string): Promise<string | undefined> {
    return (await this.#refsWithForks()).get(`${FORKS}/${owner}/${branch}`);
  }

  async #refsWithForks(): Promise<Map<string, string>> {
    const listing = await this.output(['for-each-ref', '--format=%(objectname) %(refname)']);
    return new Map(listing.matchAll(/^(\w+) (.+)$/gm).map(([, sha = '', ref = '']) => [ref, sha]));
  }

  async tip(branch: string): Promise<string | undefined> {
    return (await this.refs()).get(branchRef(branch));
  }

  /** A branch or tag by any of the spellings that GitHub takes: `main`, `heads/main`, `refs/heads/main`. */
  async findRef(name: string): Promise<{ ref: string; sha: string } | undefined> {
    const refs = await this.refs();
    const ref = [name, `refs/${name}`, branchRef(name), `refs/tags/${name}`].find((each) => refs.has(each));
    const sha = await this.commitOf(refs.get(ref ?? '') ?? '');
    return ref && sha ? { ref, sha } : undefined;
  }

  async commitOf(sha: string): Promise<string | undefined> {
    if (!/^[0-9a-f]{7,40}$/.test(sha)) return undefined;
    return this.#answer(['rev-parse', '--verify', '--quiet', `${sha}^{commit}`]);
  }

  async readFile(commit: string, path: string): Promise<string | undefined> {
    const { status, stdout } = await runGit(this.dir, ['cat-file', 'blob', `${commit}:${path}`]);
    return status === 0 ? stdout.toString() : undefined;
  }

  mergeBase(one: string, other: string): Promise<string | undefined> {
    return this.#answer(['merge-base', one, other]);
  }

  async contains(descendant: string, ancestor: string): Promise<boolean> {
    return (await this.mergeBase(descendant, ancestor)) === ancestor;
  }

  /** The tree that a merge would give, or nothing when it conflicts. */
  mergedTree(base: string, head: string): Promise<string | undefined> {
    return this.#answer(['merge-tree', '--write-tree', '--allow-unrelated-histories', base, head]);
  }

  async commitTree(tree: string, parents: string[], message: string, author: string): Promise<string> {
    const env = {
      GIT_AUTHOR_NAME: author,
      GIT_AUTHOR_EMAIL: `${author}@users.noreply.github.com`,
      GIT_COMMITTER_NAME: 'GitHub',
      GIT_COMMITTER_EMAIL: 'noreply@github.com',
    };
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    return (await this.output(args, { env, input: message })).trim();
  }

  async setRef(ref: string, sha: string): Promise<void> {
    await this.output(['update-ref', ref, sha]);
  }
}
