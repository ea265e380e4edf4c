import type { Reserve } from '../../model/write-budget.ts';
import type { PullRequestContext } from './context.ts';

/** The part of GitHub's write limits that a run may use after ordinary work has had its share. */
export async function reserveFor(context: PullRequestContext): Promise<Reserve | undefined> {
  const { item, events, remote } = context;
  if (item.isRollback || item.report?.facts.goesBack) return 'rollback';
  for (const { event, isHandled } of events) {
    const isRevert = !isHandled && event.type === 'command' && event.name === 'revert';
    if (isRevert && (await context.rightsOf(event.login)).canWrite) return 'rollback';
  }
  const isPersons = context.actor.kind === 'contributor' && !remote.author.endsWith('[bot]');
  return isPersons && context.isOpen && item.card.concludedHead !== remote.head ? 'first-check' : undefined;
}
