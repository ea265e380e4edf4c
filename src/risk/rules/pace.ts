import { podsAffected, totalPods } from '../../model/facts.ts';
import { pathName } from '../../kube/object.ts';
import { count, describeDuration, listed, quoted } from '../../util/words.ts';
import { escalation, smallerScale } from '../replica-range.ts';
import { capacityTooFast } from '../capacity.ts';
import type { Rule } from '../rule.ts';
import { sizeRemedy } from './change-window.ts';

export const pace: Rule = {
  name: 'pace',
  kind: 'limit',
  purpose:
    'Small steps on one workload add up, so a limit cannot be passed by splitting a change. An undo does not count.',
  check: (judged) => [
    ...judged.facts.workloads.flatMap((workload) => {
      const { facts, policy, actor } = judged;
      const steps = policy.stepsOn?.(workload) ?? [];
      const [earlier, own] = [steps.reduce((total, { pods }) => total + pods, 0), podsAffected(workload)];
      // What is too large by itself has a rule of its own.
      if (
        own === 0 ||
        earlier + own <= policy.maxAffectedPods ||
        totalPods(facts.workloads) > policy.maxAffectedPods
      )
        return [];
      const others = `pull ${steps.length === 1 ? 'request' : 'requests'} ${listed(steps.map(({ number }) => String(number)))}`;
      const smaller = smallerScale(facts, policy, [workload]);
      return {
        message: `With ${others}, it would make ${count(earlier + own, 'pod')} of ${quoted(pathName(workload))} in ${describeDuration(policy.paceWindow)}; the limit is ${policy.maxAffectedPods}.`,
        remedy: smaller
          ? sizeRemedy(judged, smaller)
          : `Wait until those are older, or ${escalation(actor)}.`,
      };
    }),
    ...capacityTooFast(judged),
  ],
};
