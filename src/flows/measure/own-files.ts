import { settingChanges } from '../../footprint/setting-changes.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { CONFIG_PATH, parseConfig, WORKFLOW_PATH } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import type { Failure } from '../../model/facts.ts';
import { type Json, valueAt } from '../../util/json.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { configText } from '../base.ts';

/** A change to Proviso's own files is judged by the old ones, so the new ones are checked here, before they can stop every check. */
export async function ownFileFailures(head: Snapshot, changed: readonly string[]): Promise<Failure[]> {
  const checks = [
    ...(changed.some((path) => path.replace(/yaml$/, 'yml') === CONFIG_PATH)
      ? [['The new configuration', configText(head).then(parseConfig)] as const]
      : []),
    ...(changed.includes(WORKFLOW_PATH) ? [['The new workflow', checkWorkflow(head)] as const] : []),
  ];
  const results = await Promise.all(
    checks.map(async ([subject, check]) => ({ subject, result: await attempt<unknown>(check) })),
  );
  return results.flatMap(({ subject, result }) =>
    result instanceof ProvisoError
      ? [{ subject, reason: result.message, remedy: 'Correct it: once merged, it would stop every check.' }]
      : [],
  );
}

/** Empty where a version cannot be read, which is a failure of its own. */
export async function changedSettings(
  base: Snapshot,
  head: Snapshot,
  changed: readonly string[],
): Promise<string[]> {
  if (!changed.includes(CONFIG_PATH)) return [];
  const read = async (snapshot: Snapshot): Promise<Json> =>
    parseYaml(await configText(snapshot), CONFIG_PATH, { schema: 'core' })[0]?.value ?? null;
  const versions = await attempt(Promise.all([read(base), read(head)]));
  return versions instanceof ProvisoError ? [] : settingChanges(...versions);
}

async function checkWorkflow(head: Snapshot): Promise<void> {
  const entry = await head.entry(WORKFLOW_PATH);
  if (!entry) return;
  const workflow = parseYaml(await head.text(entry), WORKFLOW_PATH, { schema: 'core' })[0]?.value;
  const missing = ['id', 'kind'].find(
    (input) => valueAt(workflow, 'on', 'workflow_dispatch', 'inputs', input) === undefined,
  );
  if (missing)
    throw new ProvisoError(
      'bad-config',
      `${WORKFLOW_PATH} needs the \`workflow_dispatch\` input \`${missing}\``,
    );
}
