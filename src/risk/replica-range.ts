import type { Policy } from '../model/config.ts';
import { type Facts, podsAffected, type WorkloadFact } from '../model/facts.ts';

export interface Range {
  least: number;
  most: number;
}

/** The replica counts for one workload that no limit would refuse, if the rest of the change stays as it is. */
export function allowedReplicas(workload: WorkloadFact, facts: Facts, policy: Policy): Range | undefined {
  const { from } = workload.replicas;
  if (!workload.scalable || from === null) return undefined;
  const others = facts.workloads.reduce(
    (total, one) => total + (one === workload ? 0 : podsAffected(one)),
    0,
  );
  const budget = policy.maxAffectedPods - others;
  const { templateChanges } = workload;
  const fewest = policy.denySingleton && from > (templateChanges ? 0 : 1) ? 2 : 1;
  // With a new template every pod is affected, before or after, whichever is more.
  const range = templateChanges
    ? { least: fewest, most: from <= budget ? budget : 0 }
    : { least: Math.max(fewest, from - budget), most: from + budget };
  return range.least <= range.most ? range : undefined;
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

export const ESCALATE = 'send the intent with `escalate: true`, so that a person decides';
