import * as z from 'zod';
import { type Match, matchAlert } from './runbooks/runbooks.ts';
import type { Session } from '../app/callers/session.ts';
import { type Intent, intentSchema } from '../intent/intent.ts';
import { alertSchema } from '../model/alert.ts';
import { ProvisoError } from '../util/errors.ts';
import { type JsonObject, listAt, stringAt } from '../util/json.ts';

export const byId = z.strictObject({ id: z.string().regex(/^[\da-f]{1,64}$/, "must be a proposal's id") });

export const askSchema = intentSchema.extend({
  changes: intentSchema.shape.changes.optional().describe('All land in one commit, or none does.'),
  alert: alertSchema.optional().describe('In place of `changes`: an alert, whose runbook gives them.'),
});

/** Lists an intent by pointing to propose_change, so that a model reads the actions once. */
export function asInProposeChange({ changes, alert, repository }: JsonObject): JsonObject {
  const description = 'Each with the keys that it has in propose_change.';
  const actions = listAt(changes, 'items', 'oneOf').flatMap(
    (action) => stringAt(action, 'properties', 'action', 'const') ?? [],
  );
  const items = { type: 'object', properties: { action: { enum: actions } }, required: ['action'] };
  return {
    changes: { type: 'array', items: { ...items, additionalProperties: {} }, description },
    ...(alert !== undefined && { alert: { type: 'object' } }),
    ...(repository !== undefined && { repository }),
  };
}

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
