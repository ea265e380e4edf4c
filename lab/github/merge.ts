import * as z from 'zod';
import { canWrite, requireWrite } from './accounts.ts';
import { latestCheckRuns, passes } from './checks.ts';
import { GitHubError } from './errors.ts';
import { branchRef } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { headLabel } from './payloads/pulls.ts';
import { baseTip, closePull } from './pulls.ts';
import { announcePushes } from './pushes.ts';
import type { Account, Pull } from './records.ts';
import { bypassOf, checksIn, type Ruleset, rulesetsOn } from './rules.ts';

export const MergeRequest = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(['merge', 'squash', 'rebase']).optional(),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});

const UNSIGNED = 'Commits must have verified signatures.';

export type Mergeability =
  | {
      state: 'clean' | 'blocked';
      base: string;
      tree: string;
      unmetRule: string | undefined;
      lacksSignatures: boolean;
    }
  | { state: 'dirty' | 'unknown' };

export async function mergeability(hub: Hub, pull: Pull): Promise<Mergeability> {
  if (pull.state === 'closed') return { state: 'unknown' };
  const base = await baseTip(hub, pull);
  const tree = await hub.git.mergedTree(base, pull.head.sha);
  if (tree === undefined) return { state: 'dirty' };
  const rulesets = rulesetsOn(hub.admin, pull.base.ref);
  const lacksSignatures =
    hasRule(rulesets, 'required_signatures') && !(await hub.git.areSigned(base, pull.head.sha));
  const unmetRule = lacksSignatures ? UNSIGNED : unmetRequiredCheck(hub, pull, rulesets);
  return { state: unmetRule ? 'blocked' : 'clean', base, tree, unmetRule, lacksSignatures };
}

/** Why this account cannot merge now, in words for a person. */
export function mergeObstacle(
  hub: Hub,
  account: Account,
  pull: Pull,
  status: Mergeability,
): string | undefined {
  if (!('tree' in status)) return 'This branch has conflicts that must be resolved.';
  if (!canWrite(account)) return `${account.login} has no write access, and so cannot merge.`;
  const binding = rulesetsOn(hub.admin, pull.base.ref).filter(
    (ruleset) => bypassOf(ruleset, account, hub.app.id) === 'never',
  );
  if (status.lacksSignatures && hasRule(binding, 'required_signatures')) return UNSIGNED;
  const isRestricted = hasRule(binding, 'update');
  return (
    unmetRequiredCheck(hub, pull, binding) ?? (isRestricted ? 'Cannot update this protected ref.' : undefined)
  );
}

export function mergePull(
  hub: Hub,
  actor: Account,
  pull: Pull,
  request: z.infer<typeof MergeRequest>,
): Promise<string> {
  return hub.exclusively(async () => {
    requireWrite(actor);
    if (request.merge_method === 'rebase') {
      throw new GitHubError(405, 'Rebase merges are not allowed on this repository.');
    }
    if (request.sha !== undefined && request.sha !== pull.head.sha) {
      throw new GitHubError(409, 'Head branch was modified. Review and try the merge again.');
    }
    const status = await mergeability(hub, pull);
    if (!('tree' in status)) throw new GitHubError(405, 'Pull Request is not mergeable');
    const obstacle = mergeObstacle(hub, actor, pull, status);
    if (obstacle) throw new GitHubError(405, obstacle);

    const squash = request.merge_method === 'squash';
    const sha = await hub.git.commitTree(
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
  return rulesetsOn(hub.admin, pull.base.ref).flatMap(checksIn)[0]?.context;
}

function hasRule(rulesets: Ruleset[], wanted: string): boolean {
  return rulesets.some(({ rules }) => rules.some(({ type }) => type === wanted));
}

function unmetRequiredCheck(hub: Hub, pull: Pull, rulesets: Ruleset[]): string | undefined {
  const name = rulesets.flatMap(checksIn)[0]?.context;
  if (name === undefined) return undefined;
  const check = latestCheckRuns(hub, pull.head.sha).find((each) => each.name === name);
  if (check && passes(check)) return undefined;
  const state = !check
    ? 'expected'
    : check.status === 'completed'
      ? 'failing'
      : check.status.replace('_', ' ');
  return `Required status check "${name}" is ${state}.`;
}

export function commitMessage(hub: Hub, pull: Pull, request: z.infer<typeof MergeRequest> = {}): string {
  const [subject, body] =
    request.merge_method === 'squash'
      ? [`${pull.title} (#${pull.number})`, '']
      : [`Merge pull request #${pull.number} from ${headLabel(hub, pull).replace(':', '/')}`, pull.title];
  return `${request.commit_title ?? subject}\n\n${request.commit_message ?? body}`.trim() + '\n';
}
