import { describeObject } from '../../model/object.ts';
import { smallerScale } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const quota: Rule = {
  name: 'quota',
  kind: 'broken',
  check: ({ facts, policy }) =>
    facts.obstacles.flatMap((obstacle) => {
      const message = `The pods of ${describeObject(obstacle)} would not be admitted: ${obstacle.reason}`;
      if (obstacle.type === 'admission')
        return { message, remedy: 'Change the pod template so that the namespace admits it.' };
      if (obstacle.type !== 'quota') return [];
      const own = facts.workloads.filter(
        (workload) =>
          workload.admission === 'rejected' && describeObject(workload) === describeObject(obstacle),
      );
      return {
        message:
          own.length > 0
            ? `${message}.`
            : `${describeObject(obstacle)} would not be admitted: ${obstacle.reason}.`,
        remedy: smallerScale(facts, policy, own) ?? 'Have a person raise the quota, or ask for less.',
      };
    }),
};
