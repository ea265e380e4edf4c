import { prose } from '../../card/inert.ts';
import { Thread } from '../../github/comments.ts';
import { describeTime } from '../../util/words.ts';
import type { LinkedAlert } from '../../store/linked-alerts.ts';
import type { PullRequestItem } from '../../store/work-item.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

const MOST_ALERTS_SHOWN = 3;

/** The alerts behind a proposal, what their preconditions found, and whether they have resolved. */
export function linkedAlertNotes(linkedAlerts: readonly LinkedAlert[]): string[] {
  const notes = new Set(linkedAlerts.slice(0, MOST_ALERTS_SHOWN).flatMap((alert) => alert.notes));
  return [...resolutionOf(linkedAlerts), ...notes];
}

function resolutionOf(linkedAlerts: readonly LinkedAlert[]): string[] {
  const ends = linkedAlerts.flatMap(({ resolvedAt }) => resolvedAt?.getTime() ?? []);
  const [first, second] = linkedAlerts;
  if (!first || ends.length === 0) return [];
  if (ends.length < linkedAlerts.length)
    return [`Of its ${linkedAlerts.length} alerts, ${ends.length} resolved.`];
  const at = describeTime(new Date(Math.max(...ends)).toISOString());
  return [
    second
      ? `All ${linkedAlerts.length} alerts have resolved, the last at ${at}.`
      : `Alert ${first.alert} resolved at ${at}.`,
  ];
}

/** A card is not written anew after a merge, which is when most alerts resolve. It gains a last line instead. */
export async function noteLateResolution(context: ReconcileContext<PullRequestItem>): Promise<void> {
  const { id, state, number, report, card } = context.item;
  if (state === 'open' || !report || number === null || card.commentId === undefined) return;
  const linkedAlerts = await context.app.store.linkedAlerts.of(id);
  const [note] = linkedAlerts.every(({ resolvedAt }) => resolvedAt) ? resolutionOf(linkedAlerts) : [];
  if (note === undefined || report.notes.includes(note)) return;
  await new Thread(context.repo, number).append(card.commentId, prose(note));
  await context.save({ report: { ...report, notes: [note, ...report.notes] } });
}
