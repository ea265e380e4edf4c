import { canWrite } from './accounts.ts';
import { checkRunsOn, passes } from './checks.ts';
import { ownerLines, ownersOf } from './code-owners.ts';
import { changedFiles } from './git/history.ts';
import type { Hub } from './hub.ts';
import { forkPoint } from './pulls.ts';
import type { Pull } from './records.ts';
import { reviewsOf } from './reviews.ts';
import { checksIn, type Ruleset, rulesetsOn } from './rules.ts';

export interface UnmetRule {
  ruleset: Ruleset;
  type: string;
  reason: string;
}

/** The rules that a merge would break, whoever may bypass them. A restriction on updates comes last. */
export async function unmetRules(hub: Hub, pull: Pull, base: string): Promise<UnmetRule[]> {
  const reasonOf = async (ruleset: Ruleset, rule: Ruleset['rules'][number]): Promise<string | undefined> => {
    if (rule.type === 'required_signatures')
      return (await hub.git.areSigned(base, pull.head.sha))
        ? undefined
        : 'Commits must have verified signatures.';
    if (rule.type === 'required_status_checks') return unmetCheck(hub, pull.head.sha, [ruleset]);
    if (rule.type === 'pull_request') return unmetReview(hub, pull, base, rule.parameters ?? {});
    return rule.type === 'update' ? 'Cannot update this protected ref.' : undefined;
  };
  const unmet: UnmetRule[] = [];
  for (const ruleset of rulesetsOn(hub, pull.base.ref))
    for (const rule of ruleset.rules) {
      const reason = await reasonOf(ruleset, rule);
      if (reason) unmet.push({ ruleset, type: rule.type, reason });
    }
  const rank = ({ type }: UnmetRule): number =>
    Number(type === 'update') - Number(type === 'required_signatures');
  return unmet.toSorted((a, b) => rank(a) - rank(b));
}

export function unmetCheck(hub: Hub, sha: string, rulesets: Ruleset[]): string | undefined {
  const name = rulesets.flatMap(checksIn)[0]?.context;
  if (name === undefined) return undefined;
  const runs = checkRunsOn(hub, sha).filter((run) => run.name === name);
  const [latest] = runs;
  const deciding = hub.answers.pendingRunBlocks ? latest : runs.find(({ status }) => status === 'completed');
  if (deciding && passes(deciding)) return undefined;
  const state = !latest
    ? 'expected'
    : latest.status === 'completed'
      ? 'failing'
      : latest.status.replace('_', ' ');
  return `Required status check "${name}" is ${state}.`;
}

async function unmetReview(
  hub: Hub,
  pull: Pull,
  base: string,
  parameters: Record<string, unknown>,
): Promise<string | undefined> {
  const decisive = reviewsOf(hub, pull).filter(
    ({ state, author }) => state !== 'COMMENTED' && canWrite(author),
  );
  const approvers = [...new Map(decisive.map((review) => [review.author, review])).values()]
    .filter(({ state }) => state === 'APPROVED')
    .filter(({ commit }) => commit === pull.head.sha || !parameters['dismiss_stale_reviews_on_push'])
    .map(({ author }) => author.login);
  const wanted = Number(parameters['required_approving_review_count'] ?? 0);
  if (approvers.length < wanted)
    return `At least ${wanted} approving review is required by reviewers with write access.`;
  if (!parameters['require_code_owner_review']) return undefined;
  const lines = (await ownerLines(hub, base)) ?? [];
  const awaited = (await changedFiles(hub.git, await forkPoint(hub, pull), pull.head.sha))
    // Where the author is a file's only owner, nobody is asked.
    .map(({ path }) => ownersOf(lines, path).filter((login) => login !== pull.author.login))
    .find((owners) => owners.length > 0 && !owners.some((login) => approvers.includes(login)));
  return awaited && `Waiting on code owner review from ${awaited.join(' or ')}.`;
}
