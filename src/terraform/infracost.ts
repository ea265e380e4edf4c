import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../process/run.ts';
import { attempt, ProvisoError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { environmentOf, type WorkspaceCheckout } from './terraform.ts';

/** Infracost's own words may quote the plan, so the card gets these in their place. */
const CAUSES: [RegExp, string][] = [
  [
    /no longer supported|unknown (?:command|flag)/i,
    'this Infracost has no `infracost diff`, which version 2 removed; install version 0.10 to price plans',
  ],
  [/api[ _]key/i, 'Infracost has no valid `INFRACOST_API_KEY`'],
];

/** Returns the report of `infracost diff` for a plan, or the reason that there is none. */
export async function runInfracost(
  checkout: WorkspaceCheckout,
  planJson: Json,
): Promise<{ infracost: Json } | { infracostFailure: string }> {
  const path = join(checkout.scratch, 'plan.json');
  await writeFile(path, JSON.stringify(planJson));
  const result = await attempt(
    run('infracost', ['diff', '--path', path, '--format', 'json'], {
      cwd: checkout.scratch,
      env: environmentOf(checkout),
    }),
  );
  if (result instanceof ProvisoError) return { infracostFailure: result.message };
  if (result.status !== 0) {
    const printed = `${result.stderr}${result.stdout.toString()}`;
    const cause = CAUSES.find(([pattern]) => pattern.test(printed))?.[1];
    return { infracostFailure: cause ?? `\`infracost diff\` ended with status ${result.status}` };
  }
  try {
    return { infracost: JSON.parse(result.stdout.toString()) };
  } catch {
    return { infracostFailure: '`infracost diff` printed no JSON' };
  }
}
