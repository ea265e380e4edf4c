import type { Policy } from '../model/config.ts';
import type { Facts } from '../model/facts.ts';
import type { Reason, Verdict } from '../model/verdict.ts';
import { levelOf } from './level.ts';
import type { Actor, Context, Rule } from './rule.ts';
import { approvalRequired } from './rules/approval-required.ts';
import { autoscalerConflict } from './rules/autoscaler-conflict.ts';
import { cannotEdit } from './rules/cannot-edit.ts';
import { clusterScoped } from './rules/cluster-scoped.ts';
import { dryRunRejected } from './rules/dry-run-rejected.ts';
import { factsUnavailable } from './rules/facts-unavailable.ts';
import { maxAffectedPods } from './rules/max-affected-pods.ts';
import { noEffect } from './rules/no-effect.ts';
import { outOfScope } from './rules/out-of-scope.ts';
import { protectedNamespace } from './rules/protected-namespace.ts';
import { scaleToZero } from './rules/scale-to-zero.ts';
import { singleton } from './rules/singleton.ts';
import { unintendedEffect } from './rules/unintended-effect.ts';

/** The most fundamental first, which is the order of a verdict's reasons. */
export const RULES: readonly Rule[] = [
  protectedNamespace,
  outOfScope,
  clusterScoped,
  factsUnavailable,
  cannotEdit,
  unintendedEffect,
  noEffect,
  dryRunRejected,
  scaleToZero,
  singleton,
  maxAffectedPods,
  autoscalerConflict,
  approvalRequired,
];

const EFFECTS: Record<Actor['kind'], Record<Rule['kind'], Reason['effect']>> = {
  agent: { boundary: 'refuse', broken: 'refuse', limit: 'refuse', asks: 'ask' },
  contributor: { boundary: 'ask', broken: 'refuse', limit: 'warn', asks: 'ask' },
};

export function judge(facts: Facts, policy: Policy, context: Context): Verdict {
  const { actor, refusal } = context;
  const judged = { ...context, facts, policy, level: levelOf(facts) };
  const reasons = RULES.flatMap((rule) =>
    [...(refusal?.rule === rule.name ? [refusal] : []), ...rule.check(judged)].map(({ message, remedy }) => ({
      rule: rule.name,
      effect: EFFECTS[actor.kind][rule.kind],
      message,
      remedy,
    })),
  );
  const has = (effect: Reason['effect']): boolean => reasons.some((reason) => reason.effect === effect);
  const isUnclassified = facts.objects.length === 0 && facts.affectedPods === null;
  return {
    decision: has('refuse') ? 'refuse' : has('ask') ? 'needs-approval' : 'allow',
    level: isUnclassified ? 'L3' : judged.level,
    provisional: facts.basis !== 'dry-run',
    reasons,
  };
}

/** Whether nothing but limits refuses it, so that a person could reasonably decide otherwise. */
export function onlyLimitsRefuse({ reasons }: Verdict): boolean {
  const limits = new Set(RULES.filter(({ kind }) => kind === 'limit').map(({ name }) => name));
  return reasons.every(({ rule, effect }) => effect !== 'refuse' || limits.has(rule));
}
