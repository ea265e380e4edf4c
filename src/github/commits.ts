import type { Commit } from '../git/repository.ts';
import type { Repo } from './github.ts';

/** Makes a commit again, from a tree that GitHub has. It signs what an app commits without naming an author. */
export async function signedCopy({ api, at }: Repo, { message, tree, parents }: Commit): Promise<string> {
  return (await api.git.createCommit({ ...at, message, tree, parents })).data.sha;
}

/** Refused where the branch exists or, if it is not new, where commits would be dropped from it. */
export async function setBranch(
  { api, at }: Repo,
  branch: string,
  sha: string,
  isNew: boolean,
): Promise<void> {
  if (isNew) await api.git.createRef({ ...at, ref: `refs/heads/${branch}`, sha });
  else await api.git.updateRef({ ...at, ref: `heads/${branch}`, sha, force: false });
}
