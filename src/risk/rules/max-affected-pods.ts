import { podsAffected, totalPods } from '../../model/facts.ts';
import { count } from '../../model/words.ts';
import { ESCALATE, smallerScale } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const maxAffectedPods: Rule = {
  name: 'max-affected-pods',
  kind: 'limit',
  check({ facts, policy }) {
    // Pods that could not be counted do not excuse those that were.
    const affected = totalPods(facts.workloads);
    if (affected <= policy.maxAffectedPods) return [];
    const canSplit = facts.workloads.every((workload) => podsAffected(workload) <= policy.maxAffectedPods);
    const otherwise = canSplit
      ? `Change one workload at a time, or ${ESCALATE}.`
      : `No smaller version of this change fits: ${ESCALATE}.`;
    const message = `It affects ${count(affected, 'pod')}; the limit is ${policy.maxAffectedPods} (\`policy.maxAffectedPods\`).`;
    return [{ message, remedy: smallerScale(facts, policy) ?? otherwise }];
  },
};
