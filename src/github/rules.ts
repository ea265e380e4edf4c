import { LRUCache } from 'lru-cache';
import type { BranchRules, RuleSource } from '../model/branch-rules.ts';
import { CHECK_NAME } from '../model/check.ts';
import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

const KEPT_MILLISECONDS = 5 * 60_000;

const recentlyRead = new LRUCache<string, BranchRules, { repo: Repo; branch: string }>({
  max: 5000,
  ttl: KEPT_MILLISECONDS,
  fetchMethod: (_key, _stale, { context }) => readBranchRules(context.repo, context.branch),
  allowStaleOnFetchRejection: true,
  ignoreFetchAbort: true,
});

const keyOf = (repo: Repo, branch: string): string => `${repo.remote.url} ${branch}`;

/** At most five minutes old, unless GitHub is failing: then as they were last read. */
export async function branchRules(repo: Repo, branch: string): Promise<BranchRules> {
  const rules = await recentlyRead.fetch(keyOf(repo, branch), { context: { repo, branch } });
  // The cache swallows a failure even where it holds nothing older.
  return rules ?? readBranchRules(repo, branch);
}

export function forgetBranchRules(repo: Repo, branch: string): void {
  recentlyRead.delete(keyOf(repo, branch));
}

/** Also true where classic protection cannot be read: a signature is never in the way, and its lack may be. */
export async function requiresSignedCommits(repo: Repo, branch: string): Promise<boolean> {
  return (await branchRules(repo, branch)).some((source) => source.requiresSignatures || source.isPartial);
}

/** The rulesets and the classic protection of a branch, as far as the app may see them. */
export async function readBranchRules(repo: Repo, branch: string): Promise<BranchRules> {
  return (await Promise.all([rulesetsOf(repo, branch), classicProtectionOf(repo, branch)])).flat();
}

async function rulesetsOf({ api, at }: Repo, branch: string): Promise<RuleSource[]> {
  // 403 is the answer for a private repository on a plan without rulesets.
  const all =
    (await api
      .paginate(api.repos.getBranchRules, { ...at, branch, per_page: 100 })
      .catch(ignoring(403, 404))) ?? [];
  const sources = [...Map.groupBy(all, (rule) => rule.ruleset_id ?? 0)].map(async ([id, rules]) => {
    const ruleset = (
      await api.repos
        .getRepoRuleset({ ...at, ruleset_id: id, includes_parents: true })
        .catch(ignoring(403, 404))
    )?.data;
    const bypass = ruleset?.current_user_can_bypass;
    const reviews = rules.find((rule) => rule.type === 'pull_request')?.parameters;
    return {
      name: ruleset?.name ?? `ruleset ${id}`,
      isPartial: false,
      appMayBypass: bypass === undefined ? null : bypass !== 'never',
      checkSources: rules
        .flatMap((rule) => (rule.type === 'required_status_checks' ? (rule.parameters ?? []) : []))
        .flatMap((parameters) => parameters.required_status_checks)
        .filter(({ context }) => context === CHECK_NAME)
        .map(({ integration_id }) => appIdIn(integration_id)),
      restrictsUpdates: rules.some(({ type }) => type === 'update'),
      approvals: reviews?.required_approving_review_count ?? 0,
      lastPushNeedsApproval: reviews?.require_last_push_approval ?? false,
      requiresSignatures: rules.some(({ type }) => type === 'required_signatures'),
      hasMergeQueue: rules.some(({ type }) => type === 'merge_queue'),
    };
  });
  return Promise.all(sources);
}

async function classicProtectionOf({ api, at, appId }: Repo, branch: string): Promise<RuleSource[]> {
  // `protected` is also true under a ruleset alone.
  const summary = (await api.repos.getBranch({ ...at, branch }).catch(ignoring(404)))?.data.protection;
  if (!summary?.enabled) return [];
  // All but the required checks takes the permission to read the repository's administration.
  const whole = (await api.repos.getBranchProtection({ ...at, branch }).catch(ignoring(403, 404)))?.data;
  const checks = summary.required_status_checks;
  const hasApp = (apps: ({ id?: number | bigint } | null)[] = []): boolean =>
    apps.some((app) => Number(app?.id) === appId);
  const reviews = whole?.required_pull_request_reviews;
  const mustBeReviewed = !hasApp(reviews?.bypass_pull_request_allowances?.apps);
  return [
    {
      name: 'classic branch protection',
      isPartial: whole === undefined,
      appMayBypass: false,
      checkSources: (checks?.enforcement_level === 'off' ? [] : (checks?.checks ?? []))
        .filter(({ context }) => context === CHECK_NAME)
        .map(({ app_id }) => appIdIn(app_id)),
      restrictsUpdates:
        whole?.lock_branch?.enabled === true ||
        (whole?.restrictions !== undefined && !hasApp(whole.restrictions.apps)),
      approvals: mustBeReviewed ? (reviews?.required_approving_review_count ?? 0) : 0,
      lastPushNeedsApproval: reviews?.require_last_push_approval ?? false,
      requiresSignatures: whole?.required_signatures?.enabled ?? false,
      hasMergeQueue: false,
    },
  ];
}

/** GitHub writes "any source" as nothing, or as -1. */
function appIdIn(id: number | bigint | null | undefined): number | null {
  return Number(id) > 0 ? Number(id) : null;
}
