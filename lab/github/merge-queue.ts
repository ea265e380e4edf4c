import { found, GitHubError } from './errors.ts';
import { listCommits } from './git/history.ts';
import { branchRef, NO_COMMIT } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { commitMessage, mergeability } from './merge.ts';
import { unmetCheck } from './merge-rules.ts';
import { simpleCommitPayload } from './payloads/history.ts';
import { closePull, recordEvent } from './pulls.ts';
import { announcePushes } from './pushes.ts';
import type { Account, Pull } from './records.ts';
import { rulesetsOn } from './rules.ts';
import { sendWebhook } from './webhooks.ts';

const QUEUE: Account = { id: 4, login: 'github-merge-queue[bot]', kind: 'app', permission: 'write' };

/** Makes a group of one on the tip of the base, and asks for its checks. */
export function enqueue(hub: Hub, pull: Pull, by: Account): Promise<string> {
  return hub.exclusively(async () => {
    const status = await mergeability(hub, pull);
    if (!('tree' in status)) throw new GitHubError(405, 'Pull Request is not mergeable');
    const parents = [status.base, pull.head.sha];
    const sha = await hub.git.commitTree(status.tree, parents, commitMessage(hub, pull), pull.author.login);
    const ref = branchRef(`gh-readonly-queue/${pull.base.ref}/pr-${pull.number}-${status.base}`);
    await hub.git.setRef(ref, sha);
    pull.queued = { ref, head: sha, base: status.base, by };
    recordEvent(hub, pull, by, 'added_to_merge_queue');
    await announcePushes(hub, QUEUE);
    const [commit] = await listCommits(hub.git, ['-1', sha]);
    sendWebhook(hub, 'merge_group', by, {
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

/** Merges each group whose checks have passed, but only on a branch with the rule `merge_queue`. */
export async function mergeQueued(hub: Hub): Promise<void> {
  for (const pull of hub.pulls) {
    const { queued } = pull;
    const rulesets = queued ? rulesetsOn(hub, pull.base.ref) : [];
    if (!queued || !rulesets.some(({ rules }) => rules.some(({ type }) => type === 'merge_queue'))) continue;
    await hub.exclusively(async () => {
      if (unmetCheck(hub, queued.head, rulesets) || (await hub.git.tip(pull.base.ref)) !== queued.base)
        return;
      await hub.git.setRef(branchRef(pull.base.ref), queued.head);
      await hub.git.setRef(queued.ref, NO_COMMIT);
      closePull(hub, hub.answers.queueMergesAsBot ? QUEUE : queued.by, pull, queued.head);
      await announcePushes(hub, QUEUE);
    });
  }
}
