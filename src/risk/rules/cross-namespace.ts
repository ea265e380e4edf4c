import { listed, quoted } from '../../util/words.ts';
import { escalation } from '../escalation.ts';
import type { Rule } from '../rule.ts';

export const crossNamespace: Rule = {
  name: 'cross-namespace',
  kind: 'limit',
  purpose: 'A change to several namespaces reaches several teams, and cannot be undone for one alone.',
  check(judged) {
    const {
      facts: { scope },
      policy,
    } = judged;
    if (!scope.crossNamespace || !policy.denyCrossNamespace) return [];
    const message = `It reaches ${scope.namespaces.length} namespaces, ${listed(scope.namespaces.map(quoted))}; \`policy.denyCrossNamespace\` allows 1.`;
    return [{ message, remedy: `Change one namespace at a time, or ${escalation(judged)}.` }];
  },
};
