import { listed } from '../../model/words.ts';
import type { Rule } from '../rule.ts';

const MOST_GAPS = 3;

export const approvalRequired: Rule = {
  name: 'approval-required',
  kind: 'asks',
  check({ facts, level, policy }) {
    const causes = facts.unknown.slice(0, MOST_GAPS).map(({ subject, reason }) => `${subject}: ${reason}.`);
    if (facts.unknown.length > MOST_GAPS)
      causes.push(`${facts.unknown.length - MOST_GAPS} more unknowns are in the facts.`);
    if (level >= 'L3' && facts.objects.some(({ aspects }) => aspects.includes('other'))) {
      causes.unshift(`The change is ${level}: it goes beyond replicas and images.`);
    }
    if (policy.maxMonthlyCostDelta !== undefined && facts.cost.unpriced.length > 0) {
      causes.push(`A budget is set, and ${listed(facts.cost.unpriced)} could not be priced.`);
    }
    if (causes.length === 0) return [];
    return [
      {
        message: causes.join(' '),
        remedy: 'A person must read the diff and decide; the check does not pass by itself.',
      },
    ];
  },
};
