import { LRUCache } from 'lru-cache';
import { PushRefused } from '../git/remote.ts';
import type { Commit } from '../git/repository.ts';
import { messageOf } from '../util/errors.ts';
import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

const authors = new LRUCache<string, string, Repo>({
  max: 10,
  async fetchMethod(_key, _stale, { context: { api, botLogin, remote } }) {
    // An enterprise that manages its users may hide the account. The address then has its older form, with no id.
    const id = (await api.users.getByUsername({ username: botLogin }).catch(ignoring(403, 404)))?.data.id;
    return `${botLogin} <${id ? `${id}+` : ''}${botLogin}@users.noreply.${new URL(remote.url).hostname}>`;
  },
});

/**
 * Recreates a commit through the API, so that GitHub signs it. GitHub signs an app's commit only if it names no
 * author.
 */
export async function signedCopy({ api, at }: Repo, { message, tree, parents }: Commit): Promise<string> {
  return (await api.git.createCommit({ ...at, message, tree, parents })).data.sha;
}

/** GitHub refuses a branch that exists already. */
export async function createBranch({ api, at }: Repo, branch: string, sha: string): Promise<void> {
  await api.git.createRef({ ...at, ref: `refs/heads/${branch}`, sha }).catch((error: unknown) => {
    const reasons = messageOf(error)
      .replace(/ - http\S+$/, '')
      .split(/\n+/);
    throw /rule violations|protected branch/i.test(messageOf(error)) ? new PushRefused(reasons) : error;
  });
}

/** The name and address of the app's own account. Rules on authors refuse an address that belongs to no account. */
export function authorOf(repo: Repo): Promise<string> {
  return authors.forceFetch(`${new URL(repo.remote.url).host} ${repo.botLogin}`, { context: repo });
}
