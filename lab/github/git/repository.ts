import { appendFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { ObjectReader } from '../../../src/git/object-reader.ts';
import { environmentFor, type GitCall, runGit } from './run.ts';

export const NO_COMMIT = '0'.repeat(40);

/** Forks share the repository's objects, as on GitHub. Their branches can be pushed to but are never listed. */
const FORKS = 'refs/forks';

const LOOSE_REFS = 200;

const SERVER_CONFIG = `[receive]
  hideRefs = refs/pull
  autogc = false
[uploadpack]
  hideRefs = ${FORKS}
  allowAnySHA1InWant = true
  allowFilter = true
[core]
  quotePath = false
  fsync = none
`;

const UPDATE_HOOK = `#!/bin/sh
if [ -n "$REFUSAL" ]; then
  printf '%s\\n' "$REFUSAL" >&2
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
  readonly defaultBranch: string;
  /** The refs that may have moved since they were last announced. */
  readonly touched: Set<string> = new Set();
  readonly #objects: ObjectReader;
  /** Of commands on object ids, which always answer the same. */
  readonly #answers = new LRUCache<string, { text: string | undefined }>({ max: 20_000 });
  readonly #signed = new Set<string>();
  #refsWritten = 0;

  private constructor(dir: string, defaultBranch: string) {
    this.dir = dir;
    this.defaultBranch = defaultBranch;
    this.#objects = new ObjectReader(dir, environmentFor(dir));
  }

  static async create(root: string, fullName: string, defaultBranch = 'main'): Promise<BareRepository> {
    const repository = new BareRepository(resolve(root, `${fullName}.git`), defaultBranch);
    await mkdir(join(repository.dir, 'hooks'), { recursive: true });
    await repository.output(['init', '--bare', '--template=', `--initial-branch=${defaultBranch}`]);
    await appendFile(join(repository.dir, 'config'), SERVER_CONFIG);
    await writeFile(join(repository.dir, 'hooks', 'update'), UPDATE_HOOK, { mode: 0o755 });
    return repository;
  }

  async output(args: string[], call?: GitCall): Promise<string> {
    const { status, stdout, stderr } = await runGit(this.dir, args, call);
    if (status !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    return stdout.toString();
  }

  /** For the commands on object ids that answer "no" with status 1. */
  async answer(args: string[]): Promise<string | undefined> {
    const known = this.#answers.get(args.join(' '));
    if (known) return known.text;
    const { status, stdout, stderr } = await runGit(this.dir, args);
    if (status !== 0 && status !== 1) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    const text = status === 0 ? stdout.toString().trim() : undefined;
    this.#answers.set(args.join(' '), { text });
    return text;
  }

  /** Those in a folder such as `refs/heads`, or all. */
  async refs(folder = 'refs'): Promise<Map<string, string>> {
    const listing = await this.output(['for-each-ref', '--format=%(objectname) %(refname)', '--', folder]);
    const all = listing.matchAll(/^(\w+) (.+)$/gm).map(([, sha = '', ref = '']) => [ref, sha] as const);
    return new Map(all.filter(([ref]) => !ref.startsWith(`${FORKS}/`)));
  }

  /** What a ref points to, by its full name. */
  async read(ref: string): Promise<string | undefined> {
    return /^refs\/(?!.*(?:[~^:]|\.\.|@\{))/.test(ref) ? (await this.#objects.read(ref))?.oid : undefined;
  }

  forkTip(owner: string, branch: string): Promise<string | undefined> {
    return this.read(`${FORKS}/${owner}/${branch}`);
  }

  tip(branch: string): Promise<string | undefined> {
    return this.read(branchRef(branch));
  }

  /** A branch or tag by any of the spellings that GitHub takes: `main`, `heads/main`, `refs/heads/main`. */
  async findRef(name: string): Promise<{ ref: string; sha: string } | undefined> {
    for (const ref of [name, `refs/${name}`, branchRef(name), `refs/tags/${name}`]) {
      const sha = ref.startsWith(`${FORKS}/`) ? undefined : await this.commitOf((await this.read(ref)) ?? '');
      if (sha) return { ref, sha };
    }
    return undefined;
  }

  async commitOf(sha: string): Promise<string | undefined> {
    return /^[0-9a-f]{7,40}$/.test(sha) ? (await this.#objects.read(`${sha}^{commit}`))?.oid : undefined;
  }

  /** `name` is anything that Git resolves to an object. */
  object(name: string): ReturnType<ObjectReader['read']> {
    return this.#objects.read(name);
  }

  async readFile(commit: string, path: string): Promise<string | undefined> {
    return (await this.object(`${commit}:${path}`))?.bytes.toString();
  }

  async mergeBase(one: string, other: string): Promise<string | undefined> {
    return (await this.#isParent(one, other)) ? one : this.answer(['merge-base', one, other]);
  }

  async #isParent(commit: string, of: string): Promise<boolean> {
    return (await this.object(`${of}^`))?.oid === commit;
  }

  async contains(descendant: string, ancestor: string): Promise<boolean> {
    return (await this.mergeBase(descendant, ancestor)) === ancestor;
  }

  /** The tree that a merge would give, or nothing when it conflicts. */
  async mergedTree(base: string, head: string): Promise<string | undefined> {
    if (await this.#isParent(base, head)) return (await this.object(`${head}^{tree}`))?.oid;
    return this.answer(['merge-tree', '--write-tree', '--allow-unrelated-histories', base, head]);
  }

  /** A commit of GitHub's own. Its signature has the form of one, and is known to be good only by being made here. */
  async commitTree(
    tree: string,
    parents: string[],
    message: string,
    author: string,
    isSigned = true,
  ): Promise<string> {
    const time = `${Math.floor(Date.now() / 1000)} +0000`;
    const lines = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${author} <${author}@users.noreply.github.com> ${time}`,
      `committer GitHub <noreply@github.com> ${time}`,
      ...(isSigned
        ? ['gpgsig -----BEGIN PGP SIGNATURE-----', ' ', ' c3RhbmQtaW4=', ' -----END PGP SIGNATURE-----', ' ']
        : []),
    ];
    const input = `${lines.join('\n')}\n\n${message}`;
    const sha = (await this.output(['hash-object', '-t', 'commit', '-w', '--stdin'], { input })).trim();
    if (isSigned) this.#signed.add(sha);
    return sha;
  }

  /** Whether every commit that `head` would bring into `base` is verified. */
  async areSigned(base: string, head: string): Promise<boolean> {
    const commits = (await this.answer(['rev-list', head, `^${base}`]))?.match(/\w+/g) ?? [];
    return commits.every((sha) => this.#signed.has(sha));
  }

  async setRef(ref: string, sha: string): Promise<void> {
    await this.output(['update-ref', ref, sha]);
    this.touched.add(ref);
  }

  /** Nobody can push to these refs, so they need no lock, and no process. */
  async setPullRef(number: number, sha: string): Promise<void> {
    const file = join(this.dir, `refs/pull/${number}/head`);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(`${file}.lock`, `${sha}\n`);
    await rename(`${file}.lock`, file);
    // Every push reads every loose ref.
    if (++this.#refsWritten % LOOSE_REFS === 0) await this.output(['pack-refs', '--all']);
  }
}
