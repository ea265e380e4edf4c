import { authorOf } from '../../github/commits.ts';
import { ignoring } from '../../github/faults.ts';
import type { Repo } from '../../github/github.ts';
import { fitsPattern, requiresSignedCommits, type Rule, rulesOn } from '../../github/rules.ts';
import { branchOf } from '../../intent/branch.ts';
import type { Gap } from '../../model/branch-rules.ts';
import { quoted } from '../../util/words.ts';

const BRANCH = branchOf('0123456789abcdef0123');

type Effect = Omit<Gap, 'fix'>;

/** The rules that cover a proposal's branch, and that its pushes would break. */
export async function pushGaps(repo: Repo): Promise<Gap[]> {
  const { api, at } = repo;
  const [rules = [], author, signs] = await Promise.all([
    rulesOn(repo, BRANCH),
    authorOf(repo),
    requiresSignedCommits(repo, repo.defaultBranch),
  ]);
  const address = /<(.*)>/.exec(author)?.[1] ?? '';
  const gaps = rules.map(async (rule) => {
    const effect = effectOf(rule, address, signs);
    if (!effect) return [];
    const where = { ...at, ruleset_id: rule.ruleset_id ?? 0, includes_parents: true };
    const ruleset = (await api.repos.getRepoRuleset(where).catch(ignoring(403, 404)))?.data;
    if (['always', 'exempt'].includes(ruleset?.current_user_can_bypass ?? '')) return [];
    const name = quoted(ruleset?.name ?? `ruleset ${rule.ruleset_id}`);
    return {
      ...effect,
      problem: `The rule ${quoted(rule.type)} of ${name} ${effect.problem}.`,
      fix: `In ${name}, exclude the branches ${quoted(branchOf('*'))}.`,
    };
  });
  return (await Promise.all(gaps)).flat();
}

function effectOf(rule: Rule, address: string, signs: boolean): Effect | undefined {
  const refuses = { problem: "refuses a proposal's branch" };
  const refusesChanges = { problem: 'refuses `/proviso revise` and `/proviso rebase`' };
  switch (rule.type) {
    case 'creation':
    case 'required_deployments':
      return refuses;
    case 'required_status_checks':
    case 'workflows':
      return rule.parameters?.do_not_enforce_on_create ? refusesChanges : refuses;
    case 'update':
    case 'pull_request':
      return refusesChanges;
    case 'required_signatures':
      return signs ? undefined : refuses;
    case 'branch_name_pattern':
      return fitsPattern(rule.parameters, BRANCH) ? undefined : refuses;
    case 'commit_author_email_pattern':
      return fitsPattern(rule.parameters, address)
        ? undefined
        : { problem: `refuses the author ${quoted(address)}` };
    case 'committer_email_pattern': {
      const committer = signs ? 'noreply@github.com' : address;
      return fitsPattern(rule.parameters, committer)
        ? undefined
        : { problem: `refuses the committer ${quoted(committer)}` };
    }
    case 'commit_message_pattern':
      return { problem: "may refuse a proposal's message, which is the intent's title", isUncertain: true };
    case 'non_fast_forward':
      return {
        problem: 'makes a revision add a commit, after which "Rebase and merge" may be refused',
        isAdvice: true,
      };
    case 'deletion':
      return { problem: "keeps a proposal's branch after it is closed", isAdvice: true };
    default:
      return undefined;
  }
}
