import { mkdirSync } from 'node:fs';
import { branchOf } from '../model/proposal.ts';
import { run } from '../process/run.ts';
import { type Remote, transfer } from './remote.ts';
import { type Commit, Repository } from './repository.ts';

/** The app's bare copy of one repository. It is only a cache: GitHub has everything in it that matters. */
export class Mirror {
  readonly repository: Repository;
  #last: Promise<unknown>;
  #waiting: Promise<void> | undefined;

  constructor(dir: string) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    this.repository = new Repository(dir);
    this.#last = run('git', ['init', '--bare', '--quiet', '--template='], {
      cwd: dir,
      env: { PATH: process.env.PATH },
    });
  }

  /** Fetches the default branch and the proposals' branches. Callers that arrive during one fetch share the next. */
  sync(remote: Remote, defaultBranch: string): Promise<void> {
    const fetch = (): Promise<void> => {
      this.#waiting = undefined;
      const refspecs = [defaultBranch, branchOf('*')].map((name) => `+refs/heads/${name}:refs/heads/${name}`);
      return transfer(
        this.repository.dir,
        remote,
        ['fetch', '--prune', '--no-tags', '--no-write-fetch-head'],
        refspecs,
      );
    };
    return (this.#last = this.#waiting ??= this.#last.then(fetch, fetch));
  }

  branch(name: string): Promise<Commit | undefined> {
    return this.repository.findCommit(`refs/heads/${name}`);
  }

  /** For a base other than the default branch. */
  async fetchBranch(remote: Remote, name: string): Promise<Commit> {
    const fetch = (): Promise<void> =>
      transfer(
        this.repository.dir,
        remote,
        ['fetch', '--no-tags', '--no-write-fetch-head'],
        [`+refs/heads/${name}:refs/bases/${name}`],
      );
    await (this.#last = this.#last.then(fetch, fetch));
    return this.repository.commit(`refs/bases/${name}`);
  }

  /** Only if the branch is at `expected`, or for an empty one, absent: nothing on GitHub is ever overwritten. */
  push(remote: Remote, branch: string, commit: Commit, expected: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    return transfer(
      this.repository.dir,
      remote,
      ['push', `--force-with-lease=${ref}:${expected}`],
      [`${commit.sha}:${ref}`],
    );
  }
}

/** A commit by its id, fetched if it is not here yet. */
export async function commitFrom(repository: Repository, remote: Remote, sha: string): Promise<Commit> {
  const known = await repository.findCommit(sha);
  if (known) return known;
  await transfer(repository.dir, remote, ['fetch', '--no-tags', '--no-write-fetch-head'], [sha]);
  return repository.commit(sha);
}
