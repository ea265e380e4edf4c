import { totalPods } from '../model/facts.ts';
import { type CapacityFact, unitsAffected } from '../model/terraform.ts';
import { count, describeDuration, listed, quoted } from '../util/words.ts';
import { escalation } from './replica-range.ts';
import type { Case, Finding } from './rule.ts';

// The limits on pods, applied to the instances, nodes, tasks and pods of Terraform plans.

function capacityIn({ terraform }: Case['facts']): (CapacityFact & { workspace: string })[] {
  return terraform.flatMap(({ workspace, capacity }) => capacity.map((one) => ({ ...one, workspace })));
}

function total(some: readonly CapacityFact[]): number {
  return some.reduce((sum, one) => sum + unitsAffected(one), 0);
}

export function capacityOverLimit({ actor, facts, policy }: Case): Finding[] {
  const [capacity, pods] = [capacityIn(facts), totalPods(facts.workloads)];
  if (total(capacity) === 0 || total(capacity) + pods <= policy.maxAffectedPods) return [];
  const amounts = [...Map.groupBy(capacity, ({ unit }) => unit)].map(([unit, some]) =>
    count(total(some), unit),
  );
  const beside = pods > 0 ? `, beside ${count(pods, 'pod')} of manifests` : '';
  return [
    {
      message: `Its plan affects ${listed(amounts)}${beside}; the limit is ${policy.maxAffectedPods} (\`policy.maxAffectedPods\`).`,
      remedy: `Add, remove or replace fewer at a time, or ${escalation(actor)}.`,
    },
  ];
}

export function capacityToZero({ actor, facts }: Case): Finding[] {
  return capacityIn(facts)
    .filter(({ scalable, from, to }) => scalable && to === 0 && from !== 0)
    .map(({ address, unit, from }) => ({
      subject: address,
      message: `${quoted(address)} would go from ${from === null ? 'running' : count(from, unit)} to none, which is an outage.`,
      remedy: `Leave it running, or ${escalation(actor)}.`,
    }));
}

export function capacityAlone({ actor, facts, policy }: Case): Finding[] {
  return capacityIn(facts)
    .filter(
      ({ scalable, to, removed, replaced }) =>
        policy.denySingleton && scalable && to === 1 && removed + replaced > 0,
    )
    .map(({ address, unit, removed }) => ({
      subject: address,
      message: `${quoted(address)} ${removed > 0 ? `would be left with 1 ${unit}` : `has 1 ${unit}, and this replaces it`}; \`policy.denySingleton\` asks for at least 2.`,
      remedy: `Keep more than one ${unit}, or ${escalation(actor)}.`,
    }));
}

/** Going back to the size before a recent step does not count. */
export function capacityTooFast({ actor, facts, policy, recent = [], now = new Date() }: Case): Finding[] {
  const capacity = capacityIn(facts);
  if (capacity.length === 0 || total(capacity) > policy.maxAffectedPods) return [];
  const earlier = recent
    .filter(({ mergedAt }) => now.getTime() - mergedAt.getTime() < policy.paceWindow * 1000)
    .flatMap(({ number, facts: merged }) => capacityIn(merged).map((step) => ({ ...step, number })));
  return capacity.flatMap((own) => {
    const same = earlier.filter(
      ({ workspace, address }) => workspace === own.workspace && address === own.address,
    );
    const steps = same.filter((step) => !same.some((other) => reverses(step, other)));
    const sum = total([own, ...steps]);
    if (unitsAffected(own) === 0 || sum <= policy.maxAffectedPods || same.some((step) => reverses(own, step)))
      return [];
    const others = `pull ${steps.length === 1 ? 'request' : 'requests'} ${listed(steps.map(({ number }) => String(number)))}`;
    return {
      message: `With ${others}, it would make ${count(sum, own.unit)} of ${quoted(own.address)} in ${describeDuration(policy.paceWindow)}; the limit is ${policy.maxAffectedPods}.`,
      remedy: `Wait until those are older, or ${escalation(actor)}.`,
    };
  });
}

function reverses(one: CapacityFact, other: CapacityFact): boolean {
  return one.from !== one.to && one.from === other.to && one.to === other.from;
}
