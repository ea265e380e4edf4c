import { describeObject } from '../../model/object.ts';
import type { Rule } from '../rule.ts';

export const dryRunRejected: Rule = {
  name: 'dry-run-rejected',
  kind: 'broken',
  check: ({ facts }) =>
    facts.objects
      .filter(({ dryRun }) => dryRun === 'rejected')
      .map((object) => ({
        message: `The API server rejects ${describeObject(object)}: ${object.note}`,
        remedy: 'Correct what the server names; as it is, the sync would fail after the merge.',
      })),
};
