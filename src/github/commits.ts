import type { Commit } from '../git/repository.ts';
import type { Repo } from './github.ts';

/**
 * Recreates a commit through the API, so that GitHub signs it. GitHub signs an app's commit only if it names no
 * author.
 */
export async function signedCopy({ api, at }: Repo, { message, tree, parents }: Commit): Promise<string> {
  return (await api.git.createCommit({ ...at, message, tree, parents })).data.sha;
}

/** GitHub refuses a new branch that exists already, and a move that would drop commits. */
export async function setBranch(
  { api, at }: Repo,
  branch: string,
  sha: string,
  isNew: boolean,
): Promise<void> {
  if (isNew) await api.git.createRef({ ...at, ref: `refs/heads/${branch}`, sha });
  else await api.git.updateRef({ ...at, ref: `heads/${branch}`, sha, force: false });
}
