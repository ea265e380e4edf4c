import { destroyed } from '../../model/facts.ts';
import { describeObject, pathName } from '../../model/object.ts';
import { count, quoted } from '../../model/words.ts';
import { allowedReplicas, describeChoices, ESCALATE } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const scaleToZero: Rule = {
  name: 'scale-to-zero',
  kind: 'limit',
  check({ facts, policy }) {
    const deleted = new Set(destroyed(facts).map((object) => `${object.target} ${describeObject(object)}`));
    return facts.workloads.flatMap((workload) => {
      const { from, to } = workload.replicas;
      // A deletion is judged by its level, and a Job is meant to end.
      const isDeleted =
        workload.cause === 'cascade' || deleted.has(`${workload.target} ${describeObject(workload)}`);
      if (to !== 0 || from === 0 || !workload.scalable || isDeleted) return [];
      const name = quoted(pathName(workload));
      const range = allowedReplicas(workload, facts, policy);
      return {
        message: `${name} would go from ${from === null ? 'running' : count(from, 'pod')} to none, which is an outage.`,
        remedy:
          range && from !== null
            ? `For ${name}, ${describeChoices(range, from)}.`
            : `Leave it running, or ${ESCALATE}.`,
      };
    });
  },
};
