import { found, GitHubError } from './errors.ts';
import { listCommits } from './git/history.ts';
import { branchRef } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { commitMessage, mergeability } from './merge.ts';
import { simpleCommitPayload } from './payloads/history.ts';
import { announcePushes } from './pushes.ts';
import type { Account, Pull } from './records.ts';
import { sendWebhook } from './webhooks.ts';

const QUEUE: Account = { id: 4, login: 'github-merge-queue[bot]', kind: 'app', permission: 'write' };

/** Makes a group of one on the tip of the base, and asks for its checks. Nothing merges it afterwards. */
export function enqueue(hub: Hub, pull: Pull): Promise<string> {
  return hub.exclusively(async () => {
    const status = await mergeability(hub, pull);
    if (!('tree' in status)) throw new GitHubError(405, 'Pull Request is not mergeable');
    const parents = [status.base, pull.head.sha];
    const sha = await hub.git.commitTree(status.tree, parents, commitMessage(hub, pull), pull.author.login);
    const ref = branchRef(`gh-readonly-queue/${pull.base.ref}/pr-${pull.number}-${status.base}`);
    await hub.git.setRef(ref, sha);
    await announcePushes(hub, QUEUE);
    const [commit] = await listCommits(hub.git, ['-1', sha]);
    sendWebhook(hub, 'merge_group', hub.accounts.owner, {
      action: 'checks_requested',
      merge_group: {
        head_sha: sha,
        head_ref: ref,
        base_sha: status.base,
        base_ref: branchRef(pull.base.ref),
        head_commit: simpleCommitPayload(found(commit)),
      },
    });
    return sha;
  });
}
