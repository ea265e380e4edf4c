import type { Facts, ObjectFact } from '../model/facts.ts';

export function objectKeyOf({
  target,
  kind,
  namespace,
  name,
}: Pick<ObjectFact, 'target' | 'kind' | 'namespace' | 'name'>): string {
  return `${target} ${kind} ${namespace ?? ''}/${name}`;
}

export function workspaceKeyOf(name: string): string {
  return `workspace ${name}`;
}

/** What two open pull requests may have in common. */
export function touchesOf({ objects, terraform }: Facts): string[] {
  return [...objects.map(objectKeyOf), ...terraform.map(({ workspace }) => workspaceKeyOf(workspace))];
}
