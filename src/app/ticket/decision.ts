import { summaryOf } from '../../intent/intent.ts';
import type { Facts } from '../../model/facts.ts';
import { isRoutedToApi } from './route.ts';
import type { TicketDetails } from '../../model/ticket.ts';
import type { Decision } from '../../risk/decision.ts';
import { describeTime } from '../../util/words.ts';
import { recentIn } from '../app.ts';
import { decideNow, reviewDecisionsOf } from '../review/decisions.ts';
import type { TicketContext } from './context.ts';

export async function decideTicket(context: TicketContext, facts: Facts): Promise<Decision> {
  const { app, repo, issue, head, intent } = context;
  return decideNow(context, {
    gate: { kind: 'action' },
    change: { base: head, head, branch: null, summary: summaryOf(intent) },
    facts,
    // Its own action does not count towards its pace.
    recent: (await recentIn(app, repo.id)).filter(({ number }) => number !== issue.number),
    decisions: (await reviewDecisionsOf(context)).decisions,
  });
}

/** Says why a ticket can no longer be used whatever its facts are, if that is so. */
export function lapseOf({
  item,
  isOpen,
  config,
}: TicketContext): { state: TicketDetails['state']; why: string } | undefined {
  const { expiresAt, action } = item.ticket;
  const rejection = item.decisions.find(({ kind }) => kind === 'reject');
  if (rejection) return { state: 'refused', why: `\`${rejection.login}\` rejected it: ${rejection.reason}` };
  if (item.withdrawn) return { state: 'withdrawn', why: 'the agent withdrew it' };
  if (!isOpen) return { state: 'withdrawn', why: 'its issue was closed' };
  if (Date.parse(expiresAt) <= Date.now())
    return { state: 'expired', why: `the ticket expired at ${describeTime(expiresAt)}` };
  if (config.paused) return { state: 'refused', why: 'all agents are paused' };
  if (isRoutedToApi(config.actions, action)) return undefined;
  return { state: 'refused', why: 'the configuration no longer routes it to `approved_api`' };
}
