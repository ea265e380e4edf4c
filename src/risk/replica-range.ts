import { type Facts, podsAffected, totalPods, type WorkloadFact } from '../model/facts.ts';
import { pathName } from '../model/object.ts';
import type { Policy } from '../model/policy.ts';
import { count, quoted } from '../model/words.ts';

export interface Range {
  least: number;
  most: number;
}

/** The replica counts for one workload that no limit or quota would refuse, if the rest of the change stays as it is. */
export function allowedReplicas(workload: WorkloadFact, facts: Facts, policy: Policy): Range | undefined {
  const { from, to } = workload.replicas;
  const { templateChanges, autoscaler, cause, podCost } = workload;
  if (
    !workload.scalable ||
    from === null ||
    to === null ||
    cause === 'cascade' ||
    (autoscaler && cause !== 'autoscaler')
  )
    return undefined;
  const pods = policy.maxAffectedPods - (totalPods(facts.workloads) - podsAffected(workload));
  const fewest = policy.denySingleton && from > (templateChanges ? 0 : 1) ? 2 : 1;
  // With a new template every pod is affected, before or after, whichever is more.
  const byPods = templateChanges
    ? { least: fewest, most: from <= pods ? pods : 0 }
    : { least: Math.max(fewest, from - pods), most: from + pods };
  const spare = (policy.maxMonthlyCostDelta ?? Infinity) - (facts.cost.monthlyDelta ?? 0);
  // The total was rounded to a cent.
  const byCost = podCost === null ? Infinity : to + Math.floor((spare - 0.005) / podCost);
  const most = Math.min(
    byPods.most,
    byCost,
    Math.max(workload.quotaRoom ?? Infinity, templateChanges ? 0 : from),
  );
  return byPods.least <= most ? { least: byPods.least, most } : undefined;
}

/** `keep 2, or 3 to 7 replicas`: the present count is no change, so it is never offered as one. */
export function describeChoices({ least, most }: Range, from: number): string {
  const spans = [
    [least, Math.min(most, from - 1)],
    [Math.max(least, from + 1), most],
  ].flatMap(([low = 0, high = 0]) => (low > high ? [] : low === high ? `${low}` : `${low} to ${high}`));
  const keep = least <= from && from <= most ? [`keep ${from}`] : [];
  return `${keep.length === 0 ? 'choose ' : ''}${[...keep, ...spans].join(', or ')} replicas`;
}

/** A smaller step in the same direction for the workload that moves most, if there is one that passes. */
export function smallerScale(
  facts: Facts,
  policy: Policy,
  among: readonly WorkloadFact[] = facts.workloads,
): string | undefined {
  for (const workload of among.toSorted((a, b) => podsAffected(b) - podsAffected(a))) {
    const { added, removed } = workload.pods;
    const range = added || removed ? allowedReplicas(workload, facts, policy) : undefined;
    const bound = added ? range?.most : range?.least;
    const name = quoted(pathName(workload));
    if (bound === undefined || workload.replicas.from === null) continue;
    // What shrinks it is a count in Git that nobody meant to apply.
    if (
      workload.cause === 'drift' ||
      (workload.cause === 'change' && !workload.setsReplicas && workload.replicas.from > 0)
    ) {
      const keepsSize =
        range && range.least <= workload.replicas.from && workload.replicas.from <= range.most;
      if (keepsSize)
        return `Git's count for ${name} is not the cluster's: scale it to ${count(workload.replicas.from, 'replica')} in the same intent.`;
    } else if (added ? bound > workload.replicas.from : bound < workload.replicas.from) {
      return `Scale ${name} to ${added ? 'at most' : 'at least'} ${count(bound, 'replica')}.`;
    }
  }
  return undefined;
}

export const ESCALATE = 'send the intent with `escalate: true`, so that a person decides';
