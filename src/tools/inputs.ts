import * as z from 'zod';
import { type Match, matchAlert } from './runbooks/runbooks.ts';
import type { Session } from '../app/callers/session.ts';
import { type Intent, intentSchema } from '../intent/intent.ts';
import { alertSchema } from '../model/alert.ts';
import { ProvisoError } from '../util/errors.ts';

export const byId = z.strictObject({ id: z.string().regex(/^[\da-f]{1,64}$/, "must be a proposal's id") });

export const askSchema = intentSchema.extend({
  changes: intentSchema.shape.changes.optional().describe('All land in one commit, or none does.'),
  alert: alertSchema.optional().describe('In place of `changes`: an alert, whose runbook gives them.'),
});

/** The agent's own intent, or the runbook for the alert that it cites. */
export function askedFor(
  { alert, changes, ...words }: z.output<typeof askSchema>,
  session: Session,
): Intent | Match {
  if (changes && alert) throw new ProvisoError('bad-intent', 'give `changes` or `alert`, not both');
  if (changes) return { ...words, changes };
  if (alert) return matchAlert(session, alert, words);
  throw new ProvisoError('bad-intent', '`changes` is required, or `alert` in its place');
}
