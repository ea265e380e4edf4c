import { matchesAny } from '../../model/globs.ts';
import { describeObject } from '../../model/object.ts';
import { listed } from '../../model/words.ts';
import type { Rule } from '../rule.ts';

export const clusterScoped: Rule = {
  name: 'cluster-scoped',
  kind: 'boundary',
  purpose: 'An object outside any namespace can affect all of them.',
  check({ facts, policy }) {
    const objects = facts.objects.filter(
      ({ kind, namespace }) => namespace === null && !matchesAny(policy.clusterKinds, kind),
    );
    if (objects.length === 0) return [];
    return [
      {
        message: `It changes cluster-scoped ${listed(objects.map(describeObject))}, of a kind that \`policy.clusterKinds\` does not list.`,
        remedy: 'Have a person make and review this change, or list the kind there.',
      },
    ];
  },
};
