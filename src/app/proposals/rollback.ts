import type { Intent } from '../../intent/intent.ts';
import type { Facts } from '../../model/facts.ts';

/** It asks to go back, or the cluster shows that it does. */
export function isRollback({ changes }: Intent, facts?: Facts): boolean {
  return (
    facts?.goesBack === true ||
    changes.every(({ action }) => action === 'k8s.rollout_undo' || action === 'git.revert')
  );
}
