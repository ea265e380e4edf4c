import { readFile, stat } from 'node:fs/promises';
import { factsOfPlan } from '../footprint/facts.ts';
import { readPlan } from '../footprint/terraform/plan.ts';
import { unplanned } from '../footprint/workspaces.ts';
import { parseConfig } from '../model/config.ts';
import { ProvisoError } from '../util/errors.ts';
import { describeBytes, LIMITS } from '../util/limits.ts';
import { reportOf } from '../model/report.ts';
import { decodeText } from '../util/text.ts';
import { judge } from '../risk/judge.ts';
import type { CheckOptions } from './check.ts';
import { cannotRead } from './failure.ts';
import { actorOf, localBase, printReport, readConfig } from './local.ts';

/** The card for a plan that was made elsewhere. With `--base`, that commit's configuration holds. */
export async function checkPlan(file: string, options: CheckOptions): Promise<void> {
  const base = options.base === undefined ? undefined : await localBase({ ...options, base: options.base });
  const config =
    base?.layout.config ?? parseConfig(options.config === undefined ? '' : await readConfig(options.config));
  const name = options.workspace ?? 'plan';
  const environment = options.environment ?? config.workspaces.find((one) => one.name === name)?.environment;
  const infracost = options.infracostJson === undefined ? undefined : await readJson(options.infracostJson);
  const plan = {
    ...unplanned({ name, environment, appliedBy: 'other' }),
    ...readPlan(await readJson(file), {
      environment: environment ?? null,
      settings: config.terraform,
      infracost,
    }),
  };
  const facts = factsOfPlan(plan, config, new Date().toISOString());
  const verdict = judge(facts, config.policy, { actor: actorOf(config, options.agent), request: null });
  printReport(
    reportOf({ base: base?.commit.sha ?? '', head: '', branch: null, summary: null }, facts, verdict),
    options.format,
  );
}

async function readJson(file: string): Promise<unknown> {
  const unreadable = (error: unknown): never => {
    throw cannotRead(file, error);
  };
  if ((await stat(file).catch(unreadable)).size > LIMITS.planBytes)
    throw new ProvisoError(
      'too-large',
      `${file} is larger than the limit of ${describeBytes(LIMITS.planBytes)}`,
    );
  const text = decodeText(await readFile(file).catch(unreadable), file);
  try {
    return JSON.parse(text.trimStart());
  } catch {
    // The parser's own words would quote the file, which holds secrets.
    throw new ProvisoError(
      'bad-usage',
      `${file} is not one whole JSON document: make it with \`terraform show -json PLAN_FILE\``,
    );
  }
}
