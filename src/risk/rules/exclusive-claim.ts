import { pathName } from '../../kube/object.ts';
import { quoted } from '../../util/words.ts';
import { escalation } from '../escalation.ts';
import type { Rule } from '../rule.ts';

export const exclusiveClaim: Rule = {
  name: 'exclusive-claim',
  kind: 'limit',
  purpose:
    'A second pod cannot attach a ReadWriteOnce volume from another node, and on the same node it writes the same files.',
  check: (judged) =>
    judged.facts.workloads.flatMap((workload) => {
      const { exclusiveClaim: claim, replicas } = workload;
      if (claim === null || (replicas.to ?? 0) <= Math.max(1, replicas.from ?? 1)) return [];
      return {
        subject: pathName(workload),
        message: `${replicas.to} pods of ${quoted(pathName(workload))} would share claim ${quoted(claim)}, which only one node can mount.`,
        remedy: `Keep its present size, or ${escalation(judged)}.`,
      };
    }),
};
