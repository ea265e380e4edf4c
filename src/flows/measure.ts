import type { Access } from '../cluster/access.ts';
import { factsOf } from '../footprint/facts.ts';
import { strayFileGaps } from '../footprint/stray-files.ts';
import type { Commit } from '../git/repository.ts';
import { carriesOnly } from '../model/carrier.ts';
import { CONFIG_PATH, parseConfig } from '../model/config.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import type { Facts, Failure, Gap } from '../model/facts.ts';
import type { ObservedTarget } from '../model/observation.ts';
import { pathsOf, type Target } from '../model/target.ts';
import { listed, quoted } from '../model/words.ts';
import { bystandersChanged } from '../render/bystanders.ts';
import { describePart, type Layout, type Part } from '../render/layout.ts';
import { compare, type Difference, type Pair, type PartChange, reach } from '../render/reach.ts';
import { type Base, clusterAmbiguity, configText, layoutOf, seenThrough } from './base.ts';
import { observe } from './observe.ts';
import { strayFiles } from './stray-files.ts';

/**
 * What merging `head` into the base would do. It looks at two commits and not at an intent, so the CLI,
 * the app and the CI job get the same facts for anyone's change.
 */
export async function measure(from: Base, head: Commit, access: Access): Promise<Facts> {
  const stamp = { basis: access.basis, measuredAt: new Date().toISOString() };
  const base = seenThrough(from, access);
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
  const changes = (await Promise.all(reached.map((target) => compare(base.layout, layout, target)))).flat();
  const unrendered = await Promise.all(changes.map((change) => whyUnrendered(change, layout)));
  const { notFollowed } = await layout.discovery();
  return factsOf({
    ...stamp,
    files: changed,
    observed: await observeAll(changes, await layout.targets(), access),
    opaque: unrendered.flatMap((one) => (one && 'target' in one ? [one] : [])),
    failures: [
      ...unrendered.flatMap((one) => (one && 'remedy' in one ? [one] : [])),
      ...(changed.includes(CONFIG_PATH) ? await configFailures(layout) : []),
    ],
    gaps: [
      ...changes.flatMap(({ either }) =>
        either.source.doubts.map((reason) => ({ subject: describePart(either), reason })),
      ),
      ...reached.filter(isRedefined).map(({ either }) => ({
        subject: `Target ${quoted(either.name)}`,
        reason: "its controller's definition changes",
      })),
      ...(await bystandersChanged(base.layout, layout, changed)).map((folder) => ({
        subject: `The kustomization in ${quoted(folder)}`,
        reason: 'it changes too, and belongs to no target',
      })),
      ...strayFileGaps(await strayFiles(base.layout, layout, changed), notFollowed.length === 0),
    ],
  });
}

async function observeAll(
  changes: PartChange[],
  targets: Target[],
  access: Access,
): Promise<ObservedTarget[]> {
  const rendered = changes.flatMap(({ either, difference }): { part: Part; difference: Difference }[] =>
    difference instanceof ProvisoError ? [] : [{ part: either, difference }],
  );
  const holders = changes.flatMap(({ either }) => either.source.holders);
  const arriving = rendered.flatMap(({ difference }) =>
    difference.objects.flatMap(({ after }) =>
      after?.kind === 'Namespace' || after?.kind === 'CustomResourceDefinition' ? [after] : [],
    ),
  );
  const secrets = rendered.flatMap(({ difference: { before, after } }) => [
    ...before.secretValues(),
    ...after.secretValues(),
  ]);
  return Promise.all(
    rendered.map(async ({ part: { target }, difference }) => {
      const setting = { access, target, arriving, ambiguity: clusterAmbiguity(target, targets) };
      const observations = difference.objects.map(async (change) => ({
        ...(await observe(change, setting)),
        isCarrier: carriesOnly(change, holders),
      }));
      return {
        target,
        observations: await Promise.all(observations),
        secrets,
        autoscalers: difference.after.mentioning('scaleTargetRef'),
      };
    }),
  );
}

/** A chart that cannot be had, and a base that this change repairs, leave the effect unknown. Anything else is broken. */
async function whyUnrendered(
  { either, after, difference }: PartChange,
  layout: Layout,
): Promise<(Gap & { target: Target }) | Failure | undefined> {
  if (!(difference instanceof ProvisoError)) return undefined;
  const [subject, { target }] = [describePart(either), either];
  const now = after && (await attempt(layout.render(after)));
  const error = now instanceof ProvisoError ? now : difference;
  if (error.code === 'chart-unavailable')
    return { subject, target, reason: `its pods are unknown, because ${error.message}` };
  if (!(now instanceof ProvisoError))
    return {
      subject,
      target,
      reason: `its base cannot be rendered, so the effect is unknown: ${error.message}`,
    };
  return {
    subject,
    reason: `it cannot be rendered: ${error.message}`,
    remedy: 'Put that right, then try again.',
  };
}

/** A target whose controller is told something new, which may move or delete more than its objects show. */
function isRedefined({ before, after, either }: Pair<Target>): boolean {
  const definition = (target: Target | undefined): string =>
    JSON.stringify(target && [target.controller, target.destination, target.namespace, pathsOf(target)]);
  return either.controller !== null && definition(before) !== definition(after);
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
