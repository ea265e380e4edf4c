import {
  type AttributeFact,
  type ResourceDrift,
  type ResourceFact,
  updateEffectSchema,
} from '../../model/terraform.ts';
import type { Assessed } from './assess.ts';
import {
  describePath,
  type Difference,
  differencesOf,
  forcingPath,
  overlaps,
  valuesOf,
} from './attributes.ts';
import { type Change, isDestroy } from './document.ts';
import type { Secrets } from './secrets.ts';

const MOST_ATTRIBUTES = 20;
const MOST_FORCING = 5;
const MOST_DRIFT = 200;
const MOST_DRIFT_PATHS = 10;
/** The room for the attributes of a whole plan. Attributes past it are only counted. */
const ATTRIBUTE_BYTES = 500_000;

const REASONS = new Map([
  ['replace_because_tainted', 'tainted'],
  ['replace_by_request', 'on request'],
  ['replace_by_triggers', 'by `replace_triggered_by`'],
  ['delete_because_no_resource_config', 'no longer configured'],
  ['delete_because_no_module', 'its module is gone'],
  ['delete_because_wrong_repetition', '`count` or `for_each` changed'],
  ['delete_because_count_index', 'past `count`'],
  ['delete_because_each_key', 'not in `for_each`'],
  ['delete_because_no_move_target', 'moved to nothing'],
]);

/** Keeps the order given. Earlier resources list their attributes first, until the room for them is used up. */
export function resourceFacts(all: readonly Assessed[], secrets: Secrets): ResourceFact[] {
  let room = ATTRIBUTE_BYTES;
  return all.map(({ change, address, type, object, differences, consequences, aspects, level, losses }) => {
    const forcing =
      change.action === 'replace' ? change.replacePaths.map((steps) => forcingPath(steps, change)) : [];
    const forcedBy = [
      ...new Set(forcing.filter(({ length }) => length > 0).map((path) => describePath(path, secrets))),
    ];
    const isForcing = ({ path }: Difference): boolean => forcing.some((other) => overlaps(path, other));
    // All that the provider computes for a new object is unknown, which says nothing of this change.
    const relevant =
      change.action === 'update'
        ? differences
        : [
            ...differences.filter(isForcing),
            ...differences.filter((one) => !one.isUnknown && !isForcing(one)),
          ];
    const attributes = room > 0 ? attributesOf(relevant, change, secrets) : [];
    if (attributes.length > 0) room -= Buffer.byteLength(JSON.stringify(attributes));
    const omittedAttributes = relevant.length - attributes.length;
    const reason = REASONS.get(change.reason ?? '');
    const effects = updateEffectSchema.options.filter((effect) => consequences.has(effect));
    return {
      address,
      type: change.type,
      action: change.action === 'none' ? 'unknown' : change.action,
      level,
      ...(type.class && { class: type.class }),
      ...(attributes.length > 0 && { attributes }),
      ...(omittedAttributes > 0 && { omittedAttributes }),
      ...(forcedBy.length > 0 && { forcedBy: forcedBy.slice(0, room > 0 ? MOST_FORCING : 1) }),
      ...(reason && isDestroy(change) && { reason }),
      ...(change.deposed && { deposed: change.deposed }),
      ...(change.movedFrom && { movedFrom: secrets.address(change.movedFrom) }),
      ...(change.createsFirst && { createsFirst: true }),
      ...((losses.length > 0 || aspects.includes('data')) && { irreversible: true }),
      ...(effects.length > 0 && { effects }),
      ...(object && { object }),
    };
  });
}

/** For a new resource, the attributes with a value to show come first. */
function attributesOf(differences: readonly Difference[], change: Change, secrets: Secrets): AttributeFact[] {
  const valued = differences.map((one) => ({ path: one.path, values: valuesOf(one, secrets) }));
  const hasValue = ({ values }: (typeof valued)[number]): number => Number(values.to !== undefined);
  return (change.action === 'create' ? valued.toSorted((a, b) => hasValue(b) - hasValue(a)) : valued)
    .slice(0, MOST_ATTRIBUTES)
    .map(({ path, values }) => ({ path: describePath(path, secrets), ...values }));
}

/** Lists what changed outside Terraform. Drift that the plan overwrites comes first. */
export function driftOf(
  drifted: readonly Change[],
  planned: readonly Assessed[],
  secrets: Secrets,
): { drift: ResourceDrift[]; omitted: number } {
  const byAddress = new Map(
    planned.filter(({ change }) => !change.deposed).map((one) => [one.change.address, one]),
  );
  const found = drifted.flatMap((change) => {
    const isGone = change.action === 'delete';
    const differences = change.action === 'update' ? differencesOf(change) : [];
    if (!isGone && differences.length === 0) return [];
    const next = byAddress.get(change.address);
    const overwritten =
      next !== undefined &&
      (next.change.creates ||
        isDestroy(next.change) ||
        differences.some(({ path }) => next.differences.some((other) => overlaps(path, other.path))));
    return { change, isGone, differences, overwritten };
  });
  const drift = found
    .toSorted((a, b) => Number(b.overwritten) - Number(a.overwritten))
    .slice(0, MOST_DRIFT)
    .map(({ change, isGone, differences, overwritten }): ResourceDrift => ({
      address: secrets.address(change.address),
      action: isGone ? 'delete' : 'update',
      paths: differences.slice(0, MOST_DRIFT_PATHS).map(({ path }) => describePath(path, secrets)),
      omittedPaths: Math.max(0, differences.length - MOST_DRIFT_PATHS),
      overwritten,
    }));
  return { drift, omitted: found.length - drift.length };
}
