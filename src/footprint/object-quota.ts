import type { Obstacle } from '../model/facts.ts';
import { objectAt, stringAt, valueAt } from '../util/json.ts';
import { groupVersionOf, type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import { parseQuantity } from '../kube/quantity.ts';
import { plural, quoted } from '../util/words.ts';
import { claimCharge } from './new-claims.ts';
import { describeAmount } from './resources.ts';

/** A dry-run stores nothing, so objects that each fit a quota may not fit it together. Pruning comes too late to help. */
export function crowdedObjects(parts: readonly TargetChanges[]): Obstacle[] {
  return [...Map.groupBy(parts, ({ related }) => related)].flatMap(([related, inCluster]) => {
    const passed = inCluster.flatMap(({ observations }) =>
      observations.filter(({ after, dryRun }) => after && dryRun === 'passed'),
    );
    return [...Map.groupBy(passed, ({ object }) => refOf(object).namespace)].flatMap(([namespace, group]) =>
      related.after.list(['ResourceQuota'], namespace).flatMap((quota) => firstRefused(quota, group)),
    );
  });
}

function firstRefused(quota: KubeObject, observations: readonly ObjectEvidence[]): Obstacle[] {
  // A quota with scopes counts only what they select.
  if (valueAt(quota, 'spec', 'scopes') ?? valueAt(quota, 'spec', 'scopeSelector')) return [];
  return Object.entries(objectAt(quota, 'spec', 'hard') ?? {}).flatMap(([entry, limit]): Obstacle[] => {
    const hard = parseQuantity(limit) ?? Infinity;
    let needed = parseQuantity(valueAt(quota, 'status', 'used', entry)) ?? 0;
    let refused: KubeObject | undefined;
    for (const { object, applied, live } of observations) {
      const more = chargeOf(applied ?? object, entry) - (live ? chargeOf(live, entry) : 0);
      needed += Math.max(0, more);
      if (more > 0 && needed > hard) refused ??= object;
    }
    if (!refused) return [];
    const reason = `ResourceQuota ${quoted(refOf(quota).name)} allows ${describeAmount(entry, hard)} of ${quoted(entry)}, and ${describeAmount(entry, needed)} would be needed`;
    return [{ ...refOf(refused), type: 'quota', reason }];
  });
}

function chargeOf(object: KubeObject, entry: string): number {
  // Pods are worked through their rollouts instead.
  if (object.kind === 'Pod') return 0;
  if (object.kind === 'PersistentVolumeClaim') return claimCharge(object, entry);
  if (entry === 'services.loadbalancers')
    return Number(object.kind === 'Service' && stringAt(object, 'spec', 'type') === 'LoadBalancer');
  const { group } = groupVersionOf(object.apiVersion);
  const resource = `${plural(object.kind).toLowerCase()}${group && `.${group}`}`;
  return Number(entry.replace(/^count\//, '') === resource);
}
