import { pathName } from '../../model/object.ts';
import { quoted } from '../../model/words.ts';
import { boundsFor, fightsAutoscaler } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const autoscalerConflict: Rule = {
  name: 'autoscaler-conflict',
  kind: 'limit',
  check: ({ facts, policy }) =>
    facts.workloads.flatMap((workload) => {
      const { autoscaler, replicas } = workload;
      if (!autoscaler || !fightsAutoscaler(workload)) return [];
      const { kind, name, min, max } = autoscaler;
      const patch = boundsFor(workload, replicas.to ?? min, facts, policy);
      return {
        message: `${kind} ${quoted(name)} keeps ${quoted(pathName(workload))} at ${min} to ${max} replicas, and would fight a count in Git.`,
        remedy: patch
          ? `Change the autoscaler instead: ${patch}.`
          : `Leave the count to ${kind} ${quoted(name)}, and change its bounds in an intent of their own.`,
      };
    }),
};
