import * as z from 'zod';
import { fitsPattern } from '../../src/github/rules.ts';
import { listCommits } from './git/history.ts';
import { branchRef, NO_COMMIT, shortRef } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { isPermitted } from './permissions.ts';
import type { Account } from './records.ts';
import { bypassOf, type Ruleset, rulesetsOn } from './rules.ts';

export interface RefUpdate {
  ref: string;
  before: string;
  after: string;
}

const Pattern = z.object({
  operator: z.enum(['starts_with', 'ends_with', 'contains', 'regex']),
  pattern: z.string(),
  negate: z.boolean().default(false),
});

/** Why GitHub would refuse an update by the App, line by line. People's pushes set the tests' scenes, and are all taken. */
export async function refusalOf(hub: Hub, actor: Account, update: RefUpdate): Promise<string[]> {
  if (actor !== hub.accounts.bot) return [];
  const { ref } = update;
  if (ref === branchRef(hub.git.defaultBranch))
    return [`error: GH006: Protected branch update failed for ${ref}.`];
  if (!isPermitted(hub, actor, 'write', 'workflows') && (await changesWorkflows(hub, update)))
    return ['refusing to allow a GitHub App to create or update workflow without `workflows` permission'];
  const rules = (ref.startsWith('refs/heads/') ? rulesetsOn(hub, shortRef(ref)) : [])
    .filter((ruleset) => !['always', 'exempt'].includes(bypassOf(hub, ruleset, actor)))
    .flatMap((ruleset) => ruleset.rules);
  const broken = (await Promise.all(rules.map((rule) => violationOf(hub, rule, update)))).filter(Boolean);
  if (broken.length === 0) return [];
  return [
    `error: GH013: Repository rule violations found for ${ref}.`,
    `Review all repository rules at ${hub.web}/${hub.repository}/rules?ref=${encodeURIComponent(ref)}`,
    ...broken.flatMap((reason) => ['', `- ${reason}`]),
    '',
  ];
}

async function violationOf(
  { git }: Hub,
  { type, parameters }: Ruleset['rules'][number],
  { ref, before, after }: RefUpdate,
): Promise<string | false> {
  if (after === NO_COMMIT) return type === 'deletion' && 'Cannot delete this branch';
  const isNew = before === NO_COMMIT;
  const tip = (await git.tip(git.defaultBranch)) ?? after;
  switch (type) {
    case 'creation':
      return isNew && 'Cannot create ref due to creations being restricted.';
    case 'update':
      return !isNew && 'Cannot update this protected ref.';
    case 'pull_request':
      return !isNew && 'Changes must be made through a pull request.';
    case 'required_status_checks':
      return !(isNew && parameters?.['do_not_enforce_on_create']) && 'Required status checks are expected.';
    case 'non_fast_forward':
      return !isNew && !(await git.contains(after, before)) && 'Cannot force-push to this branch';
    case 'required_signatures':
      return !(await git.areSigned(tip, after)) && 'Commits must have verified signatures.';
    case 'branch_name_pattern':
      return isNew && !fits(parameters, shortRef(ref)) && 'Branch name must match a given pattern';
    case 'commit_author_email_pattern': {
      const commits = await listCommits(git, [after, `^${tip}`]);
      const fitAll = commits.every(({ author }) => fits(parameters, author.email));
      return !fitAll && 'Commit author email must match a given pattern';
    }
    default:
      return false;
  }
}

function fits(parameters: unknown, text: string): boolean {
  return fitsPattern(Pattern.parse(parameters), text);
}

async function changesWorkflows({ git, answers }: Hub, { before, after }: RefUpdate): Promise<boolean> {
  const tip = await git.tip(git.defaultBranch);
  if (after === NO_COMMIT || tip === undefined) return false;
  const start =
    before === NO_COMMIT || answers.allowsKnownWorkflows ? await git.mergeBase(tip, after) : before;
  const [was, is] = await Promise.all([start, after].map((sha) => git.object(`${sha}:.github/workflows`)));
  return was?.oid !== is?.oid;
}
