import { prose } from '../../card/inert.ts';
import { Thread } from '../../github/comments.ts';
import type { Repo } from '../../github/github.ts';
import { describeTime } from '../../util/words.ts';
import type { LinkedAlert } from '../../store/linked-alerts.ts';
import type { WorkItem } from '../../store/work-item.ts';
import type { App } from '../app.ts';

const MOST_ALERTS_SHOWN = 3;

/** The alerts behind a proposal, what their preconditions found, and whether they have resolved. */
export function linkedAlertNotes(linkedAlerts: readonly LinkedAlert[]): string[] {
  const notes = new Set(linkedAlerts.slice(0, MOST_ALERTS_SHOWN).flatMap((firing) => firing.notes));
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
export async function noteLateResolution(app: App, repo: Repo, pull: WorkItem): Promise<WorkItem> {
  const { id, state, number, memory } = pull;
  if (state === 'open' || !pull.report || number === null || memory.cardId === undefined) return pull;
  const linkedAlerts = await app.store.linkedAlerts.of(id);
  const [note] = linkedAlerts.every(({ resolvedAt }) => resolvedAt) ? resolutionOf(linkedAlerts) : [];
  if (note === undefined || pull.report.notes.includes(note)) return pull;
  await new Thread(repo, number).append(memory.cardId, prose(note));
  const report = { ...pull.report, notes: [note, ...pull.report.notes] };
  await app.store.workItems.update(id, { report });
  return { ...pull, report };
}
