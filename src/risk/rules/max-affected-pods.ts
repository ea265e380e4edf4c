import { podsAffected, totalPods } from '../../model/facts.ts';
import { describeObject } from '../../kube/object.ts';
import { count } from '../../util/words.ts';
import { escalation, smallerScale } from '../replica-range.ts';
import { capacityOverLimit } from '../capacity.ts';
import type { Case, Finding, Rule } from '../rule.ts';
import { sizeRemedy } from './change-window.ts';

export const maxAffectedPods: Rule = {
  name: 'max-affected-pods',
  kind: 'limit',
  purpose: 'Replacing two pods and replacing sixty are the same sentence and a different decision.',
  check(judged) {
    const { actor, facts, policy } = judged;
    // Pods that could not be counted do not excuse those that were.
    const affected = totalPods(facts.workloads);
    if (affected <= policy.maxAffectedPods) return [...largeRuns(judged), ...capacityOverLimit(judged)];
    const moving = facts.workloads.filter((workload) => podsAffected(workload) > 0);
    const otherwise =
      moving.length > 1 && moving.some((workload) => podsAffected(workload) <= policy.maxAffectedPods)
        ? `Change one workload at a time, or ${escalation(actor)}.`
        : `No smaller version of this change fits: ${escalation(actor)}.`;
    const message = `It affects ${count(affected, 'pod')}; the limit is ${policy.maxAffectedPods} (\`policy.maxAffectedPods\`).`;
    const smaller = smallerScale(facts, policy);
    return [{ message, remedy: smaller ? sizeRemedy(judged, smaller) : otherwise }];
  },
};

/** A CronJob moves no pods at the merge, and all of a run's pods at its next start. */
function largeRuns({ actor, facts, policy }: Case): Finding[] {
  return facts.workloads.flatMap((workload) => {
    const { from, to } = workload.podsPerRun ?? {};
    if (!to || to <= Math.max(from ?? 0, policy.maxAffectedPods)) return [];
    return {
      message: `Each run of ${describeObject(workload)} starts ${count(to, 'pod')}; the limit is ${policy.maxAffectedPods} (\`policy.maxAffectedPods\`).`,
      remedy: `Lower its \`parallelism\`, or ${escalation(actor)}.`,
    };
  });
}
