import type { CommandName } from '../../model/command.ts';
import { ProvisoError } from '../../util/errors.ts';
import { quoted } from '../../util/words.ts';
import { explain, help } from '../review/commands/explain.ts';
import { approve, override, reject } from '../review/commands/review.ts';
import type { Handler } from '../review/commands/run.ts';
import type { TicketContext } from './context.ts';

const HANDLERS: Partial<Record<CommandName, Handler<TicketContext>>> = {
  help,
  explain,
  approve,
  override,
  reject,
};

export function ticketHandler({ item, isOpen }: TicketContext, name: CommandName): Handler<TicketContext> {
  const { state, expiresAt } = item.ticket;
  const handler = HANDLERS[name];
  if (!handler)
    throw new ProvisoError('bad-usage', 'a ticket takes `approve`, `override`, `reject` and `explain`');
  // A rejection still stops a job that has not used its ticket.
  if (name === 'help' || name === 'explain' || (name === 'reject' && state === 'running')) return handler;
  if (state !== 'pending_approval')
    throw new ProvisoError('conflict', `the ticket's state is ${quoted(state)}`);
  if (Date.parse(expiresAt) <= Date.now()) throw new ProvisoError('conflict', 'the ticket has expired');
  if (!isOpen) throw new ProvisoError('conflict', "the ticket's issue is closed");
  return handler;
}
