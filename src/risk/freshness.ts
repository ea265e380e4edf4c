import type { Facts } from '../model/facts.ts';
import { type Policy, policyFor } from '../model/policy.ts';

/** Until when a dry-run's facts may be relied on. A change that reaches no object has none that could age. */
export function validUntil(facts: Facts, policy: Policy): Date | undefined {
  if (facts.basis !== 'dry-run' || facts.objects.length === 0 || facts.unavailable.length > 0)
    return undefined;
  return new Date(
    Date.parse(facts.measuredAt) +
      policyFor(
        policy,
        facts.targets.map(({ environment }) => environment),
      ).factsTtl *
        1000,
  );
}
