import { pathName } from '../../model/object.ts';
import { quoted } from '../../model/words.ts';
import type { Rule } from '../rule.ts';

export const autoscalerConflict: Rule = {
  name: 'autoscaler-conflict',
  kind: 'limit',
  check: ({ facts }) =>
    facts.workloads.flatMap((workload) => {
      const { autoscaler, setsReplicas, replicas } = workload;
      if (!autoscaler || !setsReplicas) return [];
      const { kind, name, min, max } = autoscaler;
      const wanted = replicas.to ?? min;
      const [minKey, maxKey] =
        kind === 'ScaledObject' ? ['minReplicaCount', 'maxReplicaCount'] : ['minReplicas', 'maxReplicas'];
      const isDown = replicas.from !== null && wanted < replicas.from;
      const bounds = [
        ...(!isDown || wanted < min ? [`${minKey}: ${wanted}`] : []),
        ...(isDown || wanted > max ? [`${maxKey}: ${wanted}`] : []),
      ];
      return {
        message: `${kind} ${quoted(name)} keeps ${quoted(pathName(workload))} at ${min} to ${max} replicas, and would fight a count in Git.`,
        remedy: `Change the autoscaler instead: \`k8s.patch\` on ${kind} ${quoted(name)} with ${quoted(`{spec: {${bounds.join(', ')}}}`)}.`,
      };
    }),
};
