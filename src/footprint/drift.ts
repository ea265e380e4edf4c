import { isDeepStrictEqual } from 'node:util';
import type { Drift } from '../model/facts.ts';
import {
  describeField,
  diffFields,
  type FieldChange,
  isImageField,
  isReplicasField,
  locate,
} from '../kube/field-diff.ts';
import { ignoredIn, isIgnored } from '../kube/ignored-fields.ts';
import { type Json, valueAt } from '../util/json.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import { isSecret, redact } from '../redact/redact.ts';
import { hasStandIn } from '../kube/release.ts';
import { isServersDoing, leavesOf } from './template-match.ts';

const MOST_PER_OBJECT = 10;

/** Fields that the base sets and that the cluster has otherwise: changes that were made by hand, or never synced. */
export function driftIn({ observations, drifted, target, secrets }: TargetChanges): Drift[] {
  return [...observations, ...drifted].flatMap((seen) => {
    const { object, before, after, live } = seen;
    if (!before || !after || !live || isSecret(object)) return [];
    const ignored = ignoredIn(object, target);
    return leavesOf(diffFields(before, live))
      .filter((change) => isDrift(change, seen, before))
      .slice(0, MOST_PER_OBJECT)
      .map(({ path, from, to }): Drift => {
        const show = (value: Json | undefined): string | null =>
          (isReplicasField(path) || isImageField(path)) &&
          (typeof value === 'string' || typeof value === 'number')
            ? redact(String(value), secrets)
            : null;
        return {
          ...refOf(object),
          path: describeField(path),
          git: show(from),
          live: show(to),
          overwritten:
            !(ignored.areKept && isIgnored(ignored, path)) && !isDeepStrictEqual(valueIn(after, path), to),
        };
      });
  });
}

function valueIn(object: KubeObject, path: FieldChange['path']): Json | undefined {
  const found = locate(object, path);
  return found.length === path.length ? valueAt(object, ...found) : undefined;
}

function isDrift(change: FieldChange, { applied }: ObjectEvidence, before: KubeObject): boolean {
  const { path, from, to } = change;
  if (
    from === undefined ||
    from === null ||
    path[0] === 'status' ||
    path[0] === 'apiVersion' ||
    hasStandIn(JSON.stringify(from))
  )
    return false;
  if (isServersDoing(change, before) || (to === undefined && !from)) return false;
  // Where the server would store the live value for what Git says, the two only differ in spelling.
  const isRespelt =
    applied &&
    !isReplicasField(path) &&
    !isImageField(path) &&
    JSON.stringify(valueAt(applied, ...locate(applied, path))) === JSON.stringify(to);
  return !isRespelt && !Array.isArray(from);
}
