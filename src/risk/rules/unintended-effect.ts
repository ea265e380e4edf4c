import type { Rule } from '../rule.ts';

/** Only the edit loop can find this out; it arrives as the context's refusal. */
export const unintendedEffect: Rule = {
  name: 'unintended-effect',
  kind: 'broken',
  purpose: 'The only edits that give the wanted object would also change something that was not asked for.',
  check: () => [],
};
