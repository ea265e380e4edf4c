import { diffFields, type FieldChange, locate } from '../kube/field-diff.ts';
import type { KubeObject } from '../kube/object.ts';
import type { ObjectEvidence, Operation } from '../model/observation.ts';
import { withValue } from '../util/json-edit.ts';
import { listAt } from '../util/json.ts';

/**
 * The evidence as it will be once an earlier merge is synced, so that only this change's own effect is counted.
 * `pending` goes from what the controller last applied to the base.
 */
export function afterPendingSync(
  seen: ObjectEvidence,
  pending: Pick<Operation, 'before' | 'after'> | undefined,
): ObjectEvidence {
  if (!pending || seen.live === undefined) return seen;
  const { before, after } = pending;
  // What is still to be made or deleted is known from Git alone.
  if (!before || !after || !seen.live) return { ...seen, live: undefined, isPending: true };
  return { ...seen, live: diffFields(before, after).reduce(withChange, seen.live), isPending: true };
}

function withChange(object: KubeObject, { path, to }: FieldChange): KubeObject {
  const found = locate(object, path);
  const rest = path.slice(found.length);
  if (to === undefined && rest.length > 0) return object;
  const steps = rest.map((step, index) =>
    typeof step === 'string' ? step : index === 0 ? listAt(object, ...found).length : 0,
  );
  return withValue(object, [...found, ...steps], to);
}
