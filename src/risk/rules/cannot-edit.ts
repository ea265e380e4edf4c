import type { Rule } from '../rule.ts';

/** Only the edit loop can find this out; it arrives as the context's refusal. */
export const cannotEdit: Rule = {
  name: 'cannot-edit',
  kind: 'broken',
  purpose: 'Proviso writes only edits that it can prove by rendering them.',
  check: () => [],
};
