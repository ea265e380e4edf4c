import { describeObject } from '../../kube/object.ts';
import type { Rule } from '../rule.ts';

const REMEDIES = {
  reference: 'Create or keep it in the same change, or stop referring to it.',
  image: 'Check the tag, or wait until the image has been pushed.',
};

export const missingReference: Rule = {
  name: 'missing-reference',
  kind: 'broken',
  purpose: 'A pod that needs something that does not exist never starts.',
  check: ({ facts }) =>
    facts.obstacles.flatMap((obstacle) =>
      obstacle.type === 'reference' || obstacle.type === 'image'
        ? {
            message: `New pods of ${describeObject(obstacle)} could not start: ${obstacle.reason}.`,
            remedy: REMEDIES[obstacle.type],
          }
        : [],
    ),
};
