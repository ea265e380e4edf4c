import type { Access } from '../../cluster/access.ts';
import type { AgentConfig } from '../../model/config.ts';
import { ProvisoError } from '../../util/errors.ts';
import { matchesAny } from '../../util/globs.ts';
import { isReachable, type ScopePart } from '../../model/agent-scope.ts';
import { Refusal } from '../../model/verdict.ts';
import { listed, quoted } from '../../util/words.ts';
import type { App } from '../app.ts';
import type { Caller } from './authenticate.ts';
import type { Base } from '../../flows/base.ts';
import type { Proposer } from '../../flows/propose/draft.ts';

/** One call of an agent that has passed the gate, in the app or on a local clone. */
export interface Session {
  base: Base;
  /** Null on a local clone without `--agent`, where policy alone sets limits. */
  agent: AgentConfig | null;
  access: Access;
  /** Absent on a local clone. */
  hosted?: { app: App; caller: Caller };
  /** Present on a local clone, where Terraform runs in place. */
  plan?: Proposer['plan'];
}

export function hostOf({ hosted }: Session): NonNullable<Session['hosted']> {
  if (hosted) return hosted;
  throw new ProvisoError('bad-usage', 'this needs the app: start `proviso mcp` with --server');
}

export function mayReach({ agent, base }: Session, part: ScopePart, name: string): boolean {
  return isReachable(agent, base.layout.config.policy, part, name);
}

/** Refuses before anything is looked up, so that the answer says nothing about what is there. */
export function assertMayReach(session: Session, part: ScopePart, name: string): void {
  if (mayReach(session, part, name)) return;
  const isProtected =
    part === 'namespaces' && matchesAny(session.base.layout.config.policy.namespaces.protect, name);
  const own = session.agent?.[part] ?? [];
  throw new Refusal(
    isProtected ? 'protected-namespace' : 'out-of-scope',
    `${quoted(name)} is ${isProtected ? 'a protected namespace' : `not among the ${part} that this agent may reach`}.`,
    own.length > 0 ? `Keep to ${listed(own.map(quoted), 10, 'or')}, or ask a person.` : 'Ask a person.',
  );
}
