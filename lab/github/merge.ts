import * as z from 'zod';
import { canWrite, requireWrite } from './accounts.ts';
import { GitHubError } from './errors.ts';
import { listCommits } from './git/history.ts';
import { branchRef } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { type UnmetRule, unmetRules } from './merge-rules.ts';
import { headLabel } from './payloads/pulls.ts';
import { baseTip, closePull } from './pulls.ts';
import { announcePushes } from './pushes.ts';
import type { Account, Pull } from './records.ts';
import { bypassOf, checksIn, rulesetsOn } from './rules.ts';

export const MergeRequest = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(['merge', 'squash', 'rebase']).optional(),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});

export type Mergeability =
  | {
      state: 'clean' | 'blocked';
      base: string;
      tree: string;
      unmet: UnmetRule[];
    }
  | { state: 'dirty' | 'unknown' };

export async function mergeability(hub: Hub, pull: Pull): Promise<Mergeability> {
  if (pull.state === 'closed') return { state: 'unknown' };
  const base = await baseTip(hub, pull);
  const tree = await hub.git.mergedTree(base, pull.head.sha);
  if (tree === undefined) return { state: 'dirty' };
  const unmet = await unmetRules(hub, pull, base);
  return { state: unmet.some(({ type }) => type !== 'update') ? 'blocked' : 'clean', base, tree, unmet };
}

/** Why this account cannot merge now, in words for a person. */
export function mergeObstacle(hub: Hub, account: Account, status: Mergeability): string | undefined {
  if (!('tree' in status)) return 'This branch has conflicts that must be resolved.';
  if (!canWrite(account)) return `${account.login} has no write access, and so cannot merge.`;
  return status.unmet.find(({ ruleset }) => bypassOf(hub, ruleset, account) === 'never')?.reason;
}

export function mergePull(
  hub: Hub,
  actor: Account,
  pull: Pull,
  request: z.infer<typeof MergeRequest>,
): Promise<string> {
  return hub.exclusively(async () => {
    requireWrite(actor);
    if (request.sha !== undefined && request.sha !== pull.head.sha) {
      throw new GitHubError(409, 'Head branch was modified. Review and try the merge again.');
    }
    const status = await mergeability(hub, pull);
    if (!('tree' in status)) throw new GitHubError(405, 'Pull Request is not mergeable');
    const obstacle = mergeObstacle(hub, actor, status);
    if (obstacle) throw new GitHubError(405, obstacle);

    const squash = request.merge_method === 'squash';
    const sha =
      request.merge_method === 'rebase'
        ? await rebased(hub, pull, status.base, status.tree)
        : await hub.git.commitTree(
            status.tree,
            squash ? [status.base] : [status.base, pull.head.sha],
            commitMessage(hub, pull, request),
            (squash ? pull.author : actor).login,
          );
    await hub.git.setRef(branchRef(pull.base.ref), sha);
    pull.base.sha = status.base;
    closePull(hub, actor, pull, sha);
    await announcePushes(hub, actor);
    return sha;
  });
}

export function requiredCheckOf(hub: Hub, pull: Pull): string | undefined {
  return rulesetsOn(hub, pull.base.ref).flatMap(checksIn)[0]?.context;
}

/** Copies each commit but the merges onto the base. GitHub refuses where that would not give what a merge gives. */
async function rebased({ git }: Hub, pull: Pull, base: string, mergedTree: string): Promise<string> {
  let [tip, tree] = [base, ''];
  for (const commit of await listCommits(git, ['--no-merges', `${base}..${pull.head.sha}`])) {
    tree =
      (await git.answer(['merge-tree', '--write-tree', `--merge-base=${commit.sha}^`, tip, commit.sha])) ??
      '';
    if (!tree) break;
    tip = await git.commitTree(tree, [tip], `${commit.message}\n`, commit.author.name, false);
  }
  if (tree !== mergedTree) throw new GitHubError(405, "This branch can't be rebased");
  return tip;
}

export function commitMessage(hub: Hub, pull: Pull, request: z.infer<typeof MergeRequest> = {}): string {
  const [subject, body] =
    request.merge_method === 'squash'
      ? [`${pull.title} (#${pull.number})`, '']
      : [`Merge pull request #${pull.number} from ${headLabel(hub, pull).replace(':', '/')}`, pull.title];
  return `${request.commit_title ?? subject}\n\n${request.commit_message ?? body}`.trim() + '\n';
}

/** Auto-merge waits until every rule is met, and takes no account of who may bypass one. */
export async function mergeAutomatically(hub: Hub): Promise<void> {
  for (const pull of hub.pulls) {
    if (!pull.autoMergeBy || pull.state === 'closed') continue;
    const status = await mergeability(hub, pull);
    if ('unmet' in status && status.unmet.length === 0) await mergePull(hub, pull.autoMergeBy, pull, {});
  }
}
