import { pathName } from '../../model/object.ts';
import { count, quoted } from '../../model/words.ts';
import { allowedReplicas, describeChoices, escalation, goesToZero } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const scaleToZero: Rule = {
  name: 'scale-to-zero',
  kind: 'limit',
  check({ actor, facts, policy }) {
    return facts.workloads.flatMap((workload) => {
      if (!goesToZero(workload, facts)) return [];
      const { from } = workload.replicas;
      const name = quoted(pathName(workload));
      const range = allowedReplicas(workload, facts, policy);
      return {
        message: `${name} would go from ${from === null ? 'running' : count(from, 'pod')} to none, which is an outage.`,
        remedy:
          range && from !== null
            ? `For ${name}, ${describeChoices(range, from)}.`
            : `Leave it running, or ${escalation(actor)}.`,
      };
    });
  },
};
