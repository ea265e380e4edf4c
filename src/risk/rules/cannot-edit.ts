import type { Rule } from '../rule.ts';

/** Only the edit loop can find this out; it arrives as the context's refusal. */
export const cannotEdit: Rule = { name: 'cannot-edit', kind: 'broken', check: () => [] };
