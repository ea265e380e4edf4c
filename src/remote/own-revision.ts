import { commitFrom } from '../git/mirror.ts';
import { branchesAndTags } from '../git/remote.ts';
import type { Repository } from '../git/repository.ts';
import { runGit } from '../git/run-git.ts';
import { Snapshot } from '../git/snapshot.ts';
import { attempt, ProvisoError } from '../util/errors.ts';
import { unavailable } from './address.ts';
import { isCommitId, refsIn, type Resolution, resolveAmong, resolveListed } from './revision.ts';

/** A revision of the repository that is being measured. Undefined where that is a clone which lacks it. */
export async function resolveOwn(
  repository: Repository,
  revision: string,
  isFresh: boolean,
): Promise<Resolution | undefined> {
  if (isCommitId(revision)) return { commit: revision };
  const abbreviated = /^[\da-f]{7,}$/.test(revision) ? await repository.findCommit(revision) : undefined;
  const { upstream, dir } = repository;
  const named = upstream
    ? await attempt(resolveListed(upstream.url, () => branchesAndTags(upstream), revision, isFresh))
    : resolveAmong(await refsOfClone(dir), revision);
  if (named && !(named instanceof ProvisoError)) return named;
  if (abbreviated?.sha.startsWith(revision)) return { commit: abbreviated.sha };
  if (named) throw named;
  return undefined;
}

/** Undefined where the repository is a clone which lacks the commit. */
export async function ownCommit(repository: Repository, sha: string): Promise<Snapshot | undefined> {
  const { upstream } = repository;
  const commit = await attempt(upstream ? commitFrom(repository, upstream, sha) : repository.findCommit(sha));
  if (commit instanceof ProvisoError) throw unavailable(commit.message);
  return commit && new Snapshot(repository, commit.tree);
}

/** The controller reads the remote's branch, so that wins over a local one of the same name, which is listed first. */
async function refsOfClone(cwd: string): Promise<Map<string, string>> {
  const { stdout } = await runGit(['show-ref', '--dereference'], { cwd, env: process.env });
  return refsIn(
    stdout.replace(' refs/remotes/origin/HEAD', ' HEAD').replaceAll(' refs/remotes/origin/', ' refs/heads/'),
  );
}
