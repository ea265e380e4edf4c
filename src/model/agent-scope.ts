import type { AgentConfig } from './config.ts';
import { matchesAny } from '../util/globs.ts';
import type { Policy } from './policy.ts';

export type ScopePart = 'namespaces' | 'targets' | 'workspaces';

/** Whether an agent may see and change this. Without a scope, policy alone sets limits. */
export function isReachable(
  agent: AgentConfig | null,
  policy: Policy,
  part: ScopePart,
  name: string,
): boolean {
  const { allow, protect } = policy.namespaces;
  const isOpen = part !== 'namespaces' || (matchesAny(allow, name) && !matchesAny(protect, name));
  return isOpen && (!agent || matchesAny(agent[part], name));
}
