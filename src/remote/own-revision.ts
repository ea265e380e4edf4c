import type { Snapshot } from '../git/snapshot.ts';
import { git } from './git-transport.ts';
import { refsIn, type Resolution, resolveAmong } from './revision.ts';

/** A revision of the repository that is being measured, if the copy at hand has it. */
export async function resolveOwn(
  { repository }: Snapshot,
  revision: string,
): Promise<Resolution | undefined> {
  const commit = /^[\da-f]{7,64}$/.test(revision) ? await repository.findCommit(revision) : undefined;
  if (commit?.sha.startsWith(revision)) return { commit: commit.sha };
  const env = { PATH: process.env.PATH ?? '', HOME: process.env.HOME ?? '' };
  const listing = await git(repository.dir, env).raw(['show-ref', '--dereference']);
  // The controller reads the remote's branch, so that wins over a local one of the same name.
  const refs = refsIn(
    listing
      .replaceAll(' refs/remotes/origin/HEAD', ' HEAD')
      .replaceAll(' refs/remotes/origin/', ' refs/heads/'),
  );
  return resolveAmong(refs, revision);
}
