import type { Policy } from '../../model/config.ts';
import { type Facts, podsAffected } from '../../model/facts.ts';
import { pathName } from '../../model/object.ts';
import { count, quoted } from '../../model/words.ts';
import { allowedReplicas, ESCALATE } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const maxAffectedPods: Rule = {
  name: 'max-affected-pods',
  kind: 'limit',
  check({ facts, policy }) {
    // Pods that could not be counted do not excuse those that were.
    const affected = facts.workloads.reduce((total, workload) => total + podsAffected(workload), 0);
    if (affected <= policy.maxAffectedPods) return [];
    const message = `It affects ${count(affected, 'pod')}; the limit is ${policy.maxAffectedPods} (\`policy.maxAffectedPods\`).`;
    return [{ message, remedy: remedyFor(facts, policy) }];
  },
};

function remedyFor(facts: Facts, policy: Policy): string {
  for (const workload of facts.workloads.toSorted((a, b) => podsAffected(b) - podsAffected(a))) {
    const { added, removed } = workload.pods;
    const range = added || removed ? allowedReplicas(workload, facts, policy) : undefined;
    const bound = added ? range?.most : range?.least;
    if (bound !== undefined && bound !== workload.replicas.from) {
      return `Scale ${quoted(pathName(workload))} to ${added ? 'at most' : 'at least'} ${count(bound, 'replica')}.`;
    }
  }
  const canSplit = facts.workloads.every((workload) => podsAffected(workload) <= policy.maxAffectedPods);
  return canSplit
    ? `Change one workload at a time, or ${ESCALATE}.`
    : `No smaller version of this change fits: ${ESCALATE}.`;
}
