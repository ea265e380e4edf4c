import type { Aspect, ObjectFact } from '../model/facts.ts';
import { describeField, diffFields, type FieldChange } from '../kube/field-diff.ts';
import { mapStrings } from '../util/json-edit.ts';
import { type Json, stringsAt } from '../util/json.ts';
import { type KubeObject, refOf, stableIdentityOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import {
  hidesValue,
  isEncrypted,
  isSecret,
  isSecretName,
  redact,
  redactSettings,
  redactValue,
} from '../redact/redact.ts';
import { isPruned } from '../kube/sync-options.ts';
import { clipped, compareText } from '../util/words.ts';
import { containersOf, podTemplateOf } from '../kube/workload.ts';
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
  { target, secrets: known, related }: TargetChanges,
  twin: ObjectEvidence | undefined,
): Measured {
  const { object, before, after } = seen;
  const secrets = [...known, ...credentialArguments(before), ...credentialArguments(after)];
  const action = actionOf(seen);
  const stays = action === 'delete' && !isPruned(target.controller, object);
  const superseded = !after && twin?.after !== undefined;
  const losses = stays || superseded ? [] : lossesOf(seen, related);
  const earlier =
    before ??
    (twin?.before && { ...twin.before, metadata: { ...twin.before.metadata, name: object.metadata.name } });
  const changes = after ? diffFields(earlier ?? identityPart(after), after) : [];
  const isOpaque = isSecret(object) || isEncrypted(object);
  const shown = (change: FieldChange): { from: string | null; to: string | null } => {
    const show = (value: Json | undefined): string | null =>
      value === undefined
        ? null
        : clipped(
            JSON.stringify(
              mapStrings(
                redactValue(value, secrets, isOpaque || isCredential(change, value)),
                redactSettings,
              ),
            ),
            LONGEST_VALUE,
          );
    return { from: show(change.from), to: show(change.to) };
  };
  const clean = (text: string): string => clipped(redact(text, secrets), 600);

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
      ...shown(differingLines(change, secrets)),
    })),
    omittedFields: Math.max(0, changes.length - MOST_FIELDS),
    takesAlong: [...contents]
      .map(([kind, { length }]) => ({ kind, count: length }))
      .toSorted((a, b) => compareText(a.kind, b.kind)),
  };
  return { seen, fact, losses };
}

/** Of a file in a ConfigMap, only the lines that differ, which clipping would otherwise hide. */
function differingLines(change: FieldChange, secrets: readonly string[]): FieldChange {
  if (
    typeof change.from !== 'string' ||
    typeof change.to !== 'string' ||
    !`${change.from}${change.to}`.includes('\n')
  )
    return change;
  // Redacted whole first, since a credential may span lines.
  const [old, next] = [
    new Set(redact(change.from, secrets).split('\n')),
    new Set(redact(change.to, secrets).split('\n')),
  ];
  const [from, to] = [[...old.difference(next)].join('\n'), [...next.difference(old)].join('\n')];
  return from === '' && to === '' ? change : { ...change, from, to };
}

/** What happens in the cluster, where that was read, and else in Git. */
function actionOf({ before, after, live, isReplaced }: ObjectEvidence): ObjectFact['action'] {
  if (!after) return 'delete';
  if (isReplaced) return 'replace';
  return (live === undefined ? before : live) ? 'update' : 'create';
}

function identityPart({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): Json {
  return { apiVersion, kind, metadata: { name, namespace } };
}

/** The argument that follows a flag such as `--token`. Alone in a changed field, nothing else marks it. */
function credentialArguments(object: KubeObject | undefined): string[] {
  const template = object && podTemplateOf(object);
  return containersOf(template).flatMap(({ path }) => {
    const words = [...stringsAt(template, ...path, 'command'), ...stringsAt(template, ...path, 'args')];
    return words.filter((word, index) => {
      const flag = words[index - 1] ?? '';
      return /^--?[\w-]+$/.test(flag) && isSecretName(flag) && /^(?![-/]|\$\().{6}/.test(word);
    });
  });
}

function isCredential({ path }: FieldChange, value: Json): boolean {
  const [valueSource, key] = [path.at(-2), path.at(-1)];
  return (
    typeof key === 'string' &&
    hidesValue(key, typeof valueSource === 'object' ? valueSource.name : undefined, value)
  );
}
