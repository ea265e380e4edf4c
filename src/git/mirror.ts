import { existsSync, globSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ProvisoError } from '../util/errors.ts';
import { run } from '../process/run.ts';
import { remoteBranches, type RemoteRef, remoteRefs } from './remote-refs.ts';
import { type Remote, transfer } from './remote.ts';
import { type Commit, Repository } from './repository.ts';

/** No `ProvisoError`, so that nothing takes it for a fact about the change: the next try has a new copy. */
export class DamagedCopy extends Error {}

/** Tells GitHub what is here already. All else is fetched by id, and pruned in time. */
const KNOWN_TIP = 'refs/tip';
/** Pushed to only so that GitHub has a commit's files. It is no branch, so no rule or workflow sees it. */
const STAGING = 'refs/proviso/staging';
/** What a process that was killed leaves behind. */
const LEFTOVERS = ['*.lock', 'gc.pid', 'refs/**/*.lock', 'objects/pack/{tmp_*,.tmp-*,*.keep}'];
const REBUILD_PAUSE_MILLISECONDS = 60_000;
const PACKING = [
  'gc.auto=1000',
  'gc.autoDetach=false',
  'gc.pruneExpire=1.hour.ago',
  'gc.cruftPacks=true',
  'pack.threads=1',
];

/** The app's bare copy of one repository. It is only a cache: GitHub has everything in it that matters. */
export class Mirror {
  readonly repository: Repository;
  remote: Remote;
  /** Until then, a failure of Git is taken at its word: a copy that has only just been replaced is not to blame. */
  readonly #trustedUntil: number;
  readonly #ready: Promise<unknown>;
  #hasFailed = false;
  #asked: Promise<unknown> = Promise.resolve();
  #waiting: Promise<RemoteRef | undefined> | undefined;
  #fetched: { sha: string; tip: Promise<Commit> } | undefined;

  /** With `isReplacement`, whatever is in the folder is thrown away. */
  constructor(dir: string, remote: Remote, isReplacement: boolean) {
    for (const path of isReplacement ? [''] : globSync(LEFTOVERS, { cwd: dir }))
      rmSync(join(dir, path), { recursive: true, force: true, maxRetries: 3 });
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    this.remote = remote;
    this.#trustedUntil = isReplacement ? Date.now() + REBUILD_PAUSE_MILLISECONDS : 0;
    this.repository = new Repository(dir, (error) => {
      this.#hasFailed = true;
      return Date.now() < this.#trustedUntil ? error : new DamagedCopy(error.message);
    });
    this.#ready = this.#git(['init', '--bare', '--quiet', '--template=']);
  }

  async isDamaged(): Promise<boolean> {
    await this.#ready;
    return (
      !existsSync(join(this.repository.dir, 'HEAD')) || (this.#hasFailed && Date.now() >= this.#trustedUntil)
    );
  }

  /** The default branch as it is now. Callers that arrive while GitHub is being asked share the next answer. */
  async head(): Promise<{ branch: string | undefined; tip: Commit } | undefined> {
    const ask = async (): Promise<RemoteRef | undefined> => {
      this.#waiting = undefined;
      return (await remoteRefs(this.remote, 'HEAD')).get('HEAD');
    };
    const head = await (this.#asked = this.#waiting ??= this.#asked.then(ask, ask));
    return head && { branch: head.target?.replace('refs/heads/', ''), tip: await this.#tipAt(head.sha) };
  }

  /** A branch as it is on GitHub now. */
  async branch(name: string): Promise<Commit | undefined> {
    const sha = (await this.branches(name)).get(name);
    return sha === undefined ? undefined : this.commit(sha);
  }

  /** Where the branches that start with `prefix` are on GitHub now. Nothing is fetched. */
  branches(prefix: string): Promise<Map<string, string>> {
    return remoteBranches(this.remote, prefix);
  }

  commit(sha: string): Promise<Commit> {
    return commitFrom(this.repository, this.remote, sha);
  }

  /** Only if the branch is at `expected`, or for an empty one, absent: nothing on GitHub is ever overwritten. */
  push(branch: string, commit: Commit, expected: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    return transfer(
      this.repository,
      this.remote,
      ['push', `--force-with-lease=${ref}:${expected}`],
      [`${commit.sha}:${ref}`],
    );
  }

  /** Gives GitHub a commit's files, with their modes, without putting it on a branch. */
  stage(commit: Commit): Promise<void> {
    return transfer(this.repository, this.remote, ['push'], [`+${commit.sha}:${STAGING}`]);
  }

  /** Packs what has piled up, and drops what is old and on no branch. Git allows this beside other work. */
  async pack(): Promise<void> {
    await this.#git([...PACKING.flatMap((setting) => ['-c', setting]), 'gc', '--auto', '--quiet']);
    this.repository.objects.renew();
  }

  #tipAt(sha: string): Promise<Commit> {
    if (this.#fetched?.sha === sha) return this.#fetched.tip;
    const fetch = async (): Promise<Commit> => {
      const known = await this.repository.findCommit(KNOWN_TIP);
      return known?.sha === sha ? known : fetched(this.repository, this.remote, sha, `+${sha}:${KNOWN_TIP}`);
    };
    // One at a time, since they move the same ref.
    const tip = (this.#fetched?.tip ?? this.#ready).then(fetch, fetch).catch((error: unknown) => {
      if (this.#fetched?.tip === tip) this.#fetched = undefined;
      throw error;
    });
    this.#fetched = { sha, tip };
    return tip;
  }

  async #git(args: string[]): Promise<void> {
    const options = {
      cwd: this.repository.dir,
      env: { PATH: process.env.PATH, GIT_DIR: '.' },
      timeoutSeconds: 600,
    };
    const result = await run('git', args, options).catch(() => undefined);
    if (result?.status !== 0) this.#hasFailed = true;
  }
}

/** A commit by its id, fetched if it is not here yet. */
export async function commitFrom(repository: Repository, remote: Remote, sha: string): Promise<Commit> {
  return (await repository.findCommit(sha)) ?? fetched(repository, remote, sha, sha);
}

async function fetched(
  repository: Repository,
  remote: Remote,
  sha: string,
  refspec: string,
): Promise<Commit> {
  // Kept as a pack, it appears whole or not at all: a commit that is here has its files here too.
  const options = ['--keep', '--no-tags', '--no-write-fetch-head', '--no-auto-maintenance'];
  await transfer(repository, remote, ['fetch', ...options], [refspec]);
  const commit = await repository.findCommit(sha);
  if (commit) return commit;
  throw repository.failure(new ProvisoError('git-failed', `commit ${sha} was fetched, and cannot be read`));
}
