import { mayReach, type Session } from '../app/callers/session.ts';

export function hasApp({ hosted }: Session): boolean {
  return hosted !== undefined;
}

export function hasTargets({ agent }: Session): boolean {
  return !agent || (agent.targets.length > 0 && agent.namespaces.length > 0);
}

export function hasCluster(session: Session): boolean {
  return hasTargets(session) && session.access.basis !== 'git';
}

export function hasWorkspaces(session: Session): boolean {
  return session.base.layout.config.workspaces.some(({ name }) => mayReach(session, 'workspaces', name));
}

export function mayPropose({ agent }: Session): boolean {
  return agent?.proposalsPerHour !== 0;
}

export function mayReadValues({ agent }: Session): boolean {
  return agent?.readValues === true;
}

export function mayUseAction(session: Session, action: string): boolean {
  if (action.startsWith('terraform.')) return hasWorkspaces(session);
  return action.startsWith('git.') || session.agent?.targets.length !== 0;
}
