import type { Aspect, ObjectFact } from '../model/facts.ts';
import { describeField, diffFields, type FieldChange } from '../kube/field-diff.ts';
import type { Json } from '../util/json.ts';
import { type KubeObject, refOf, stableIdentityOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import { credentialValuesIn, redactField } from '../redact/fields.ts';
import { redact } from '../redact/redact.ts';
import { isPruned } from '../kube/sync-options.ts';
import { clipped, compareText } from '../util/words.ts';
import { aspectsOf } from './aspects.ts';
import { isDatabase, type Loss, lossesOf } from './losses.ts';
import { holdsContent } from './readers.ts';

const MOST_FIELDS = 30;
const LONGEST_VALUE = 300;

export interface Measured {
  seen: ObjectEvidence;
  fact: ObjectFact;
  losses: Loss[];
}

export function measureObjects(part: TargetChanges): Measured[] {
  const generated = part.observations.filter(({ object }) => holdsContent(object));
  const versions = Map.groupBy(generated, ({ object }) => stableIdentityOf(object));
  return part.observations.map((seen) =>
    measureObject(
      seen,
      part,
      versions.get(stableIdentityOf(seen.object))?.find((other) => other !== seen),
    ),
  );
}

/** `twin` is the same generated object under its other hash. */
function measureObject(
  seen: ObjectEvidence,
  { target, secrets, related }: TargetChanges,
  twin: ObjectEvidence | undefined,
): Measured {
  const { object, before, after } = seen;
  const action = actionOf(seen);
  const stays = action === 'delete' && !isPruned(target.controller, object);
  const superseded = !after && twin?.after !== undefined;
  const losses = stays || superseded ? [] : lossesOf(seen, related);
  const earlier =
    before ??
    (twin?.before && { ...twin.before, metadata: { ...twin.before.metadata, name: object.metadata.name } });
  const changes = after ? diffFields(earlier ?? identityPart(after), after) : [];
  const shown = ({ path }: FieldChange): { from: string | null; to: string | null } => {
    const show = (value: Json | undefined): string | null =>
      value === undefined ? null : clipped(JSON.stringify(value), LONGEST_VALUE);
    const { from, to } = differingLines({
      path,
      from: redactField(earlier ?? (after && identityPart(after)), path, secrets),
      to: redactField(after, path, secrets),
    });
    return { from: show(from), to: show(to) };
  };
  const clean = (text: string): string =>
    clipped(redact(text, [...secrets, ...credentialValuesIn(before, after)]), 600);

  // Under a new hash, what it had before is no news.
  const renamed = !before && earlier !== undefined;
  const own: Aspect[] = superseded
    ? ['config']
    : seen.isValuesOnly
      ? []
      : aspectsOf(renamed ? { ...seen, before: earlier, live: undefined } : seen, related);
  const aspects: Aspect[] = [
    ...own,
    ...(action === 'replace' && object.kind !== 'Job' ? ['deletion' as const] : []),
    ...(losses.some(({ weight }) => weight === 'data') ||
    (object.kind.startsWith('PersistentVolume') && !after && !stays)
      ? ['data' as const]
      : []),
    ...(own.some((aspect) => aspect !== 'metadata') && isDatabase(before ?? object)
      ? ['database' as const]
      : []),
  ];
  const contents = Map.groupBy(stays ? [] : (seen.contents ?? []), ({ kind }) => kind);
  const fact: ObjectFact = {
    target: target.name,
    ...refOf(object),
    action,
    dryRun: seen.dryRun,
    note: seen.note && clean(seen.note),
    warnings: (seen.warnings ?? []).slice(0, 10).map(clean),
    stays,
    carrier: seen.isValuesOnly ?? false,
    superseded,
    aspects: [...new Set(aspects)].toSorted(),
    fields: changes.slice(0, MOST_FIELDS).map((change) => ({
      path: clipped(redact(describeField(change.path), secrets), LONGEST_VALUE),
      ...shown(change),
    })),
    omittedFields: Math.max(0, changes.length - MOST_FIELDS),
    takesAlong: [...contents]
      .map(([kind, { length }]) => ({ kind, count: length }))
      .toSorted((a, b) => compareText(a.kind, b.kind)),
  };
  return { seen, fact, losses };
}

/** Of a file in a ConfigMap, only the lines that differ, which clipping would otherwise hide. */
function differingLines(change: FieldChange): FieldChange {
  if (
    typeof change.from !== 'string' ||
    typeof change.to !== 'string' ||
    !`${change.from}${change.to}`.includes('\n')
  )
    return change;
  const [old, next] = [new Set(change.from.split('\n')), new Set(change.to.split('\n'))];
  const [from, to] = [[...old.difference(next)].join('\n'), [...next.difference(old)].join('\n')];
  return from === '' && to === '' ? change : { ...change, from, to };
}

/** What happens in the cluster, where that was read, and else in Git. */
function actionOf({ before, after, live, isReplaced }: ObjectEvidence): ObjectFact['action'] {
  if (!after) return 'delete';
  if (isReplaced) return 'replace';
  return (live === undefined ? before : live) ? 'update' : 'create';
}

function identityPart({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace } };
}
