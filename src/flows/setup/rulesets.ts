import * as z from 'zod';
import { CHECK_NAME } from '../../model/check.ts';
import { parseInput } from '../../util/validate.ts';
import { SETUP_FOLDER, type SetupFile, template } from './templates.ts';

const RULESET_FOLDER = `${SETUP_FOLDER}/ruleset`;
const RULESET_NAMES = ['check.json', 'merge.json'];

const ADMIN_ROLE = 5;

const checkSchema = z.looseObject({ context: z.string() });

/** The rest is for GitHub to judge. */
const rulesetSchema = z.looseObject({
  name: z.string(),
  conditions: z.looseObject({ ref_name: z.looseObject({ include: z.array(z.string()) }) }),
  bypass_actors: z.array(z.looseObject({})).optional(),
  rules: z.array(
    z.looseObject({
      type: z.string(),
      parameters: z.looseObject({ required_status_checks: z.array(checkSchema).optional() }).optional(),
    }),
  ),
});
export type Ruleset = z.infer<typeof rulesetSchema>;

export function rulesetFiles(): SetupFile[] {
  return RULESET_NAMES.map((name) => ({
    path: `${RULESET_FOLDER}/${name}`,
    text: template(`ruleset/${name}`),
  }));
}

/** With the check pinned to the app, and with the configuration's other branches. */
export function completedRuleset({ path, text }: SetupFile, appId: number, branches: string[]): Ruleset {
  const ruleset = parseInput(rulesetSchema, text, path, 'bad-config');
  for (const check of ruleset.rules.flatMap(({ parameters }) => parameters?.required_status_checks ?? [])) {
    if (check.context === CHECK_NAME) check.integration_id = appId;
  }
  const refs = ruleset.conditions.ref_name;
  // In the configuration `*` crosses slashes, which takes GitHub a second pattern.
  const patterns = branches.flatMap((glob) => (glob.endsWith('*') ? [glob, `${glob}/**/*`] : glob));
  refs.include = [...new Set([...refs.include, ...patterns.map((glob) => `refs/heads/${glob}`)])];
  return ruleset;
}

/**
 * Enterprise Server has no `exempt`. There, people who are not admins may bypass a ruleset when they merge a pull
 * request, and all others always.
 */
export function replaceExemptions({ bypass_actors: actors = [] }: Pick<Ruleset, 'bypass_actors'>): void {
  for (const actor of actors.filter(({ bypass_mode: mode }) => mode === 'exempt'))
    actor.bypass_mode =
      actor.actor_type === 'RepositoryRole' && actor.actor_id !== ADMIN_ROLE ? 'pull_request' : 'always';
}
