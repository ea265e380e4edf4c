import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { completedRuleset, replaceExemptions, rulesetFiles } from '../../flows/setup/rulesets.ts';
import { AUTO_MERGE_NOTE, FREE_PLAN_FIX } from '../../github/branch-gaps.ts';
import { isEnterpriseServer } from '../../github/client.ts';
import { isBeyondPlan, statusOf } from '../../github/faults.ts';
import { plainClient } from '../../github/inspection.ts';
import { messageOf, ProvisoError } from '../../util/errors.ts';
import { decodeText } from '../../util/text.ts';
import { localBase } from '../local.ts';
import { printLines } from '../print.ts';
import { gitHubPartOf, settingsSoFar } from '../serve/registration.ts';
import { locate, type RepositoryOptions } from '../repository-name.ts';

export interface RulesetOptions extends RepositoryOptions {
  appId?: string;
  preview?: boolean;
}

export async function ruleset(options: RulesetOptions): Promise<void> {
  const env = gitHubPartOf(process.env);
  const appId = options.appId ?? env.APP_ID ?? '';
  if (!/^[1-9]\d*$/.test(appId))
    throw new ProvisoError(
      'bad-usage',
      "--app-id or APP_ID must be the GitHub App's numeric id, to which the check is pinned",
    );
  const { repository, layout } = await localBase({ repo: options.repo, base: 'HEAD' });
  const root = await repository.workTree();
  const rulesets = rulesetFiles().flatMap(({ path }) => {
    const file = join(root, path);
    if (!existsSync(file)) return [];
    return completedRuleset(
      { path, text: decodeText(readFileSync(file), path) },
      Number(appId),
      layout.config.branches,
    );
  });
  if (rulesets.length === 0)
    throw new ProvisoError('bad-usage', 'this repository has no rulesets; `proviso init` writes them');
  const { apiUrl } = settingsSoFar(env);
  if (isEnterpriseServer(apiUrl)) rulesets.forEach(replaceExemptions);
  if (options.preview) return void process.stdout.write(`${JSON.stringify(rulesets, null, 2)}\n`);

  const token = process.env.GH_TOKEN;
  if (!token) throw new ProvisoError('bad-usage', 'set GH_TOKEN to the token of an admin of the repository');
  const at = await locate(options);
  const api = plainClient(apiUrl, token);
  try {
    const existing = await api.paginate(api.repos.getRepoRulesets, { ...at, per_page: 100 });
    for (const one of rulesets) {
      const kept = existing.find(({ name }) => name === one.name);
      if (kept && kept.enforcement !== 'active')
        throw new ProvisoError(
          'bad-usage',
          `"${one.name}" is there and is not enforced: set it to Active on GitHub, and run this again`,
        );
      if (!kept)
        await api.request({ ...at, method: 'POST', url: '/repos/{owner}/{repo}/rulesets', data: one });
      printLines([kept ? `Kept "${one.name}", which was there` : `Applied "${one.name}"`]);
    }
  } catch (error) {
    if (error instanceof ProvisoError) throw error;
    throw new ProvisoError('forbidden', `GitHub refused: ${messageOf(error)}. ${hintFor(error, at)}`);
  }
  const restrictsUpdates = rulesets.some(({ rules }) => rules.some(({ type }) => type === 'update'));
  printLines([...(restrictsUpdates ? [AUTO_MERGE_NOTE] : []), '`proviso doctor` tests the rulesets.']);
}

function hintFor(error: unknown, { owner, repo }: { owner: string; repo: string }): string {
  if (isBeyondPlan(error)) return `On the Free plan a private repository has no rulesets. ${FREE_PLAN_FIX}`;
  if (statusOf(error) !== 422) return `Is GH_TOKEN that of an admin of ${owner}/${repo}?`;
  return /integration/i.test(messageOf(error))
    ? 'Is the app installed here, and has it set its check once?'
    : 'Correct its file, and run this again; a ruleset that was applied is kept.';
}
