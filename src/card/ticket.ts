import type { Report } from '../model/report.ts';
import type { Ticket, TicketDetails } from '../model/ticket.ts';
import { describeTime } from '../util/words.ts';
import { type Card, cardOf } from './card.ts';

const STATES: Record<Ticket['state'], string | undefined> = {
  pending_approval: undefined,
  running: 'APPROVED',
  done: 'DONE',
  stopped: 'STOPPED',
  unknown: 'UNKNOWN OUTCOME',
  refused: 'REFUSE',
  expired: 'EXPIRED',
  withdrawn: 'WITHDRAWN',
};

export function ticketHeadline({ state }: TicketDetails): string {
  return STATES[state] ?? 'NEEDS APPROVAL';
}

/** The card of an action: nothing is merged, there is no commit to revert, and an issue has no reviews. */
export function ticketCardOf(report: Report, ticket: TicketDetails): Card {
  const card = cardOf(report, 'ticket');
  const { state, detail, action, undoneWhen, expiresAt } = ticket;
  const isPending = state === 'pending_approval';
  const mayHappen = isPending || state === 'running' || state === 'done' || state === 'unknown';
  const undo =
    'replicas' in action.sets ? 'ask for the earlier number of replicas' : 'replaced pods do not come back';
  return {
    ...card,
    decision: STATES[state] ?? card.decision,
    lead: mayHappen ? [...(detail ? [detail] : []), ...card.lead, `${undoneWhen}.`] : [detail ?? ''],
    rows: card.rows.map((row) => {
      if (row.label === 'Undo') return { ...row, lines: [undo] };
      if (row.label !== 'On merge') return row;
      return {
        label: 'On approval',
        lines: ['a CI job measures again, then changes the cluster once; Git stays as it is'],
      };
    }),
    next: isPending
      ? [
          ...card.next,
          `the ticket expires at ${describeTime(expiresAt)}. To turn it down: \`/proviso reject REASON\``,
        ]
      : [],
    reasons: isPending ? card.reasons : report.verdict.reasons.map((reason) => ({ ...reason, remedy: '' })),
  };
}
