import { pathName } from '../../kube/object.ts';
import { quoted } from '../../util/words.ts';
import type { Case, Finding, Rule } from '../rule.ts';

export const factsUnavailable: Rule = {
  name: 'facts-unavailable',
  kind: 'broken',
  purpose: 'What could not be measured never passes.',
  check: (judged) => [
    ...judged.facts.unavailable.map(({ subject, reason, remedy }) => ({
      message: `${subject}: ${reason.replace(/\.?$/, '.')}`,
      remedy,
    })),
    ...unconfirmedRollbacks(judged),
  ],
};

/** A rollback chosen from Git alone, or before the cluster moved on, may not be the revision that was meant. */
function unconfirmedRollbacks({ facts, request }: Case): Finding[] {
  if (facts.basis !== 'dry-run') return [];
  return (request?.rollbacks ?? []).flatMap(({ namespace, name, toRevision }) => {
    const isMeant = (one: { namespace: string | null; name: string }): boolean =>
      one.namespace === namespace && one.name === name;
    const workload = facts.workloads.find(isMeant);
    if (!workload || !facts.objects.some((object) => isMeant(object) && object.dryRun === 'passed'))
      return [];
    const { rollback, revision } = workload;
    if (rollback && revision.to === (toRevision ?? rollback.previous)) return [];
    const found = rollback
      ? `revision ${revision.to}, not ${toRevision ?? rollback.previous ?? 'one that worked'}`
      : 'no earlier revision';
    return [
      {
        message: `The restored template of ${quoted(pathName(workload))} matches ${found} in the cluster.`,
        remedy: 'Propose the rollback again, or name the version with `k8s.set_image`.',
      },
    ];
  });
}
