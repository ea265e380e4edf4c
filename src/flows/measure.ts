import type { Access } from '../cluster/access.ts';
import { factsOf } from '../footprint/facts.ts';
import { strayFileGaps } from '../footprint/stray-files.ts';
import type { Commit } from '../git/repository.ts';
import { CONFIG_PATH, parseConfig } from '../model/config.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import type { Facts, Failure } from '../model/facts.ts';
import type { ObservedTarget } from '../model/observation.ts';
import { listed, quoted } from '../model/words.ts';
import type { Layout } from '../render/layout.ts';
import { compare, reach, type ReachedTarget } from '../render/reach.ts';
import { type Base, clusterAmbiguity, configText, layoutOf } from './base.ts';
import { observe } from './observe.ts';

/**
 * What merging `head` into the base would do. It looks at two commits and not at an intent, so the CLI,
 * the app and the CI job get the same facts for anyone's change.
 */
export async function measure(base: Base, head: Commit, access: Access): Promise<Facts> {
  const stamp = { basis: access.basis, measuredAt: new Date().toISOString() };
  const { tree, conflicts } = await base.repository.merged(base.commit, head);
  if (conflicts.length > 0) {
    const reason = `it conflicts with the base in ${listed(conflicts.map(quoted))}`;
    return factsOf({
      ...stamp,
      failures: [{ subject: 'The change', reason, remedy: 'Make the change again from the present base.' }],
    });
  }
  const { layout, changed } = await layoutOf(base, tree);
  const reached = await reach(base.layout, layout, changed);
  const compared = await Promise.all(
    reached.map(async (one) => ({ ...one, result: await attempt(compare(base.layout, layout, one)) })),
  );
  const rendered = compared.flatMap(({ target, result }) =>
    result instanceof ProvisoError ? [] : [{ target, ...result }],
  );

  const arriving = rendered.flatMap(({ objects }) =>
    objects.flatMap(({ after }) =>
      after?.kind === 'Namespace' || after?.kind === 'CustomResourceDefinition' ? [after] : [],
    ),
  );
  const allTargets = await layout.targets();
  const observed = await Promise.all(
    rendered.map(async ({ target, before, after, objects }): Promise<ObservedTarget> => {
      const setting = { access, target, arriving, ambiguity: clusterAmbiguity(target, allTargets) };
      return {
        target,
        observations: await Promise.all(objects.map((change) => observe(change, setting))),
        secrets: [...before.secretValues(), ...after.secretValues()],
        autoscalers: after.mentioning('scaleTargetRef'),
      };
    }),
  );

  const failures = compared.flatMap(({ target, result }) =>
    result instanceof ProvisoError ? [renderFailure(target.name, result)] : [],
  );
  const redefined = reached.filter(isRedefined).map(({ target }) => target.name);
  const { complete } = await layout.discovery();
  return factsOf({
    ...stamp,
    files: changed,
    observed,
    failures: [...failures, ...(changed.includes(CONFIG_PATH) ? await configFailures(layout) : [])],
    gaps: strayFileGaps(await strayFiles(changed, reached, base.layout, layout), complete, redefined),
  });
}

function renderFailure(target: string, error: ProvisoError): Failure {
  return {
    subject: `Target ${quoted(target)}`,
    reason: `it cannot be rendered: ${error.message}`,
    remedy: 'Put that right, then try again.',
  };
}

/** A target whose controller is told something new, which may move or delete more than its objects show. */
function isRedefined({ before, after }: ReachedTarget): boolean {
  return (
    (before?.controller ?? after?.controller ?? null) !== null &&
    JSON.stringify(before) !== JSON.stringify(after)
  );
}

async function strayFiles(
  changed: string[],
  reached: ReachedTarget[],
  before: Layout,
  after: Layout,
): Promise<string[]> {
  const sources = await Promise.all(
    reached.flatMap((one) => [
      ...(one.before ? [before.source(one.before)] : []),
      ...(one.after ? [after.source(one.after)] : []),
    ]),
  );
  const used = new Set(sources.flatMap(({ inputs }) => [...inputs.files.keys()]));
  return changed.filter((path) => !used.has(path));
}

async function configFailures(layout: Layout): Promise<Failure[]> {
  const result = await attempt(configText(layout.snapshot).then(parseConfig));
  if (!(result instanceof ProvisoError)) return [];
  return [
    {
      subject: 'The new configuration',
      reason: result.message,
      remedy: 'Correct it: once merged, it would stop every check.',
    },
  ];
}
