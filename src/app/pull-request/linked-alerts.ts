import { prose } from '../../card/inert.ts';
import { Thread } from '../../github/comments.ts';
import type { Repo } from '../../github/github.ts';
import { describeTime } from '../../util/words.ts';
import type { Firing } from '../../store/linked-alerts.ts';
import type { PullRequest } from '../../store/work-item.ts';
import type { App } from '../app.ts';

const MOST_FIRINGS_SHOWN = 3;

/** The alerts behind a proposal, what their preconditions found, and whether they have resolved. */
export function notesOfFirings(firings: readonly Firing[]): string[] {
  const notes = new Set(firings.slice(0, MOST_FIRINGS_SHOWN).flatMap((firing) => firing.notes));
  return [...resolutionOf(firings), ...notes];
}

function resolutionOf(firings: readonly Firing[]): string[] {
  const ends = firings.flatMap(({ resolvedAt }) => resolvedAt?.getTime() ?? []);
  const [first, second] = firings;
  if (!first || ends.length === 0) return [];
  if (ends.length < firings.length) return [`Of its ${firings.length} alerts, ${ends.length} resolved.`];
  const at = describeTime(new Date(Math.max(...ends)).toISOString());
  return [
    second
      ? `All ${firings.length} alerts have resolved, the last at ${at}.`
      : `Alert ${first.alert} resolved at ${at}.`,
  ];
}

/** A card is not written anew after a merge, which is when most alerts resolve. It gains a last line instead. */
export async function noteLateResolution(app: App, repo: Repo, pull: PullRequest): Promise<PullRequest> {
  const { id, state, number, memory } = pull;
  if (state === 'open' || !pull.report || number === null || memory.cardId === undefined) return pull;
  const firings = await app.store.firings.of(id);
  const [note] = firings.every(({ resolvedAt }) => resolvedAt) ? resolutionOf(firings) : [];
  if (note === undefined || pull.report.notes.includes(note)) return pull;
  await new Thread(repo, number).append(memory.cardId, prose(note));
  const report = { ...pull.report, notes: [note, ...pull.report.notes] };
  await app.store.pullRequests.update(id, { report });
  return { ...pull, report };
}
