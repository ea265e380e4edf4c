import { destroyed, type Facts, podsAffected } from '../model/facts.ts';
import { describeObject } from '../kube/object.ts';
import { objectKeyOf } from '../model/recent.ts';
import type { ApprovedScope } from '../model/review.ts';
import type { Verdict } from '../model/verdict.ts';
import { count, distinct, dollars, listed, quoted } from '../util/words.ts';

export function approvedScopeOf(
  code: string,
  facts: Facts,
  { level, provisional, reasons }: Verdict,
): ApprovedScope {
  const items = [
    ...facts.objects.map(
      (object) => `${object.action} ${describeObject(object)} in ${quoted(object.target)}`,
    ),
    ...destroyed(facts).flatMap((object) =>
      object.takesAlong.map(
        ({ kind, count: amount }) => `${amount} of ${kind} along with ${describeObject(object)}`,
      ),
    ),
    ...facts.terraform.flatMap(({ workspace, resources, digest }) => [
      ...resources.map(({ action, address }) => `${action} ${quoted(address)} in ${quoted(workspace)}`),
      // What Proviso applies is compared value by value.
      ...(digest === null ? [] : [`other values in ${quoted(workspace)} (${digest.slice(0, 12)})`]),
    ]),
    // These have no figure that could grow, but may come to hold for another workload.
    ...reasons
      .filter(({ rule }) => rule === 'singleton' || rule === 'scale-to-zero')
      .map(({ rule, message }) => `${quoted(rule)} for ${/`[^`]*`/.exec(message)?.[0]}`),
    ...facts.undo.losses.map((loss) => `the loss of ${loss}`),
    ...facts.unknown.map(({ subject }) => `an unknown about ${subject}`),
    ...facts.obstacles.map((obstacle) => `an obstacle to ${describeObject(obstacle)}`),
  ];
  return {
    code,
    isFinal: !provisional,
    level,
    items: distinct(items),
    rules: distinct(reasons.map(({ rule }) => rule)),
    pods: facts.workloads.map((workload) => ({
      workload: objectKeyOf(workload),
      count: podsAffected(workload),
      autoscalerMax: workload.autoscaler && !workload.setsReplicas ? workload.autoscaler.max : null,
    })),
    cost: facts.cost.monthlyDelta ?? 0,
  };
}

export function podsIn({ pods }: ApprovedScope): number {
  return pods.reduce((total, { count: amount }) => total + amount, 0);
}

/** How a footprint has outgrown the one that a person agreed to, if it has. `overridden` are rules whose figures were accepted. */
export function growthOf(
  agreed: ApprovedScope,
  now: ApprovedScope,
  overridden: readonly string[],
): string | undefined {
  const added = (before: string[], after: string[]): string[] => [
    ...new Set(after).difference(new Set(before)),
  ];
  const [items, rules] = [added(agreed.items, now.items), added(agreed.rules, now.rules)];
  const watchesPods = overridden.includes('max-affected-pods') || overridden.includes('pace');
  const before = new Map(agreed.pods.map((one) => [one.workload, one]));
  const hasMorePods = now.pods.some(({ workload, count: amount }) => {
    const { count: earlier = 0, autoscalerMax = null } = before.get(workload) ?? {};
    // An autoscaler moves by itself, within the range that the card showed.
    return amount > earlier && (watchesPods || autoscalerMax === null || amount > autoscalerMax);
  });
  if (hasMorePods) return `it was ${count(podsIn(agreed), 'pod')}, and is now ${podsIn(now)}`;
  if (now.level > agreed.level) return `it was ${agreed.level}, and is now ${now.level}`;
  if (items.length > 0) return `it now includes ${listed(items, 2)}`;
  if (rules.length > 0) return `${listed(rules.map(quoted))} now fails`;
  return overridden.includes('budget') && now.cost > agreed.cost
    ? `it was ${dollars(agreed.cost)} a month, and is now ${dollars(now.cost)}`
    : undefined;
}
