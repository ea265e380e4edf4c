import { pathName } from '../../model/object.ts';
import { quoted } from '../../model/words.ts';
import { allowedReplicas, describeChoices, endsAlone, escalation } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const singleton: Rule = {
  name: 'singleton',
  kind: 'limit',
  check: ({ actor, facts, policy }) =>
    facts.workloads.flatMap((workload) => {
      const { replicas, pods } = workload;
      if (!endsAlone(workload, policy)) return [];
      const name = quoted(pathName(workload));
      const message = pods.removed
        ? `${name} would be left with 1 pod; \`policy.denySingleton\` asks for at least 2.`
        : `${name} has 1 pod, and this replaces it; \`policy.denySingleton\` asks for at least 2.`;
      const range = allowedReplicas(workload, facts, policy);
      if (!range) return { message, remedy: `Keep more than one pod, or ${escalation(actor)}.` };
      if (pods.removed)
        return { message, remedy: `For ${name}, ${describeChoices(range, replicas.from ?? 0)}.` };
      return { message, remedy: `Scale ${name} to ${range.least} replicas, first or in the same intent.` };
    }),
};
