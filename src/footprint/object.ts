import type { ObjectFact } from '../model/facts.ts';
import {
  describeField,
  diffFields,
  type FieldChange,
  isImageField,
  isReplicasField,
} from '../model/field-diff.ts';
import type { Json } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import type { Observation, ObservedTarget } from '../model/observation.ts';
import { hidesValue, isEncrypted, isSecret, redact, redactValue } from '../model/redact.ts';
import { isPruned } from '../model/sync-options.ts';
import { clipped } from '../model/words.ts';
import { workloadKindOf } from '../model/workload.ts';

const MOST_FIELDS = 30;
const LONGEST_VALUE = 300;

export function objectFact(seen: Observation, { target, secrets }: ObservedTarget): ObjectFact {
  const { object, before, after } = seen;
  const action = actionOf(seen);
  const changes = after ? diffFields(before ?? identityPart(after), after) : [];
  const isOpaque = isSecret(object) || isEncrypted(object);
  const show = (change: FieldChange, value: Json | undefined): string | null =>
    value === undefined
      ? null
      : clipped(
          JSON.stringify(redactValue(value, secrets, isOpaque || isCredential(change, value))),
          LONGEST_VALUE,
        );
  const aspects =
    action === 'update' && before ? changes.map((change) => aspectOf(change, object)) : ['other' as const];
  return {
    target: target.name,
    ...refOf(object),
    action,
    dryRun: seen.dryRun,
    note: seen.note && clipped(redact(seen.note, secrets), 600),
    stays: action === 'delete' && !isPruned(target.controller, object),
    carrier: seen.isCarrier ?? false,
    aspects: seen.isCarrier ? [] : [...new Set(aspects)].toSorted(),
    fields: changes.slice(0, MOST_FIELDS).map((change) => ({
      path: clipped(describeField(change.path), LONGEST_VALUE),
      from: show(change, change.from),
      to: show(change, change.to),
    })),
    omittedFields: Math.max(0, changes.length - MOST_FIELDS),
  };
}

/** What happens in the cluster, where that was read, and else in Git. */
function actionOf({ before, after, live, isReplaced }: Observation): ObjectFact['action'] {
  if (!after) return 'delete';
  if (isReplaced) return 'replace';
  return (live === undefined ? before : live) ? 'update' : 'create';
}

function identityPart({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): Json {
  return { apiVersion, kind, metadata: { name, namespace } };
}

function aspectOf({ path, from, to }: FieldChange, object: KubeObject): ObjectFact['aspects'][number] {
  if (!workloadKindOf(object)) return 'other';
  if (isReplicasField(path)) return 'replicas';
  return isImageField(path) && from !== undefined && to !== undefined ? 'image' : 'other';
}

function isCredential({ path }: FieldChange, value: Json): boolean {
  const [holder, key] = [path.at(-2), path.at(-1)];
  return (
    typeof key === 'string' && hidesValue(key, typeof holder === 'object' ? holder.name : undefined, value)
  );
}
