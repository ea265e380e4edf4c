import { dollars } from '../../model/words.ts';
import { escalation, smallerScale } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const budget: Rule = {
  name: 'budget',
  kind: 'limit',
  check({ actor, facts, policy }) {
    const [added, limit] = [facts.cost.monthlyDelta ?? 0, policy.maxMonthlyCostDelta ?? Infinity];
    if (added <= limit) return [];
    const message = `It adds an estimated ${dollars(added)} a month; the limit is ${dollars(limit)} (\`policy.maxMonthlyCostDelta\`).`;
    return [
      {
        message,
        remedy:
          smallerScale(
            facts,
            policy,
            facts.workloads.filter(({ pods }) => pods.added),
          ) ?? `Ask for less, or ${escalation(actor)}.`,
      },
    ];
  },
};
