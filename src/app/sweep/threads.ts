import { setTimeout as sleep } from 'node:timers/promises';
import { Thread } from '../../github/comments.ts';
import { openPulls, ownIssuesUpdatedSince, pullsUpdatedSince } from '../../github/listings.ts';
import type { RemotePull } from '../../github/pulls.ts';
import { restoreTicket } from '../ticket/seal.ts';
import { commandsOn, eventsWith, isWaitingCommand, track } from '../track.ts';
import { newsIn, type SweepContext, wake } from './context.ts';

// GitHub's times count whole seconds, so a second change in the same second shows in no later listing.
const REST_OF_THE_SECOND = 1000;
// Far beyond the longest life of a ticket.
const TICKETS_MILLISECONDS = 24 * 3600 * 1000;

/** New pull requests, and pushes, commands, reviews, edited cards, closes and merges on any. */
export async function sweepPulls(sweeping: SweepContext): Promise<void> {
  const { repo, marks } = sweeping;
  const list = (since: number): ReturnType<typeof pullsUpdatedSince> => pullsUpdatedSince(repo, since);
  const { news, seen } = await newsIn(marks.pulls, marks.began, list, ({ number }) => number);
  const changed = new Map(
    [...(marks.pulls ? [] : await openPulls(repo)), ...news].map((pull) => [pull.number, pull]),
  );
  if (marks.pulls && changed.size === 0) return;
  if (changed.size > 0) await sleep(REST_OF_THE_SECOND);
  for (const pull of changed.values()) await takeUp(sweeping, pull);
  await sweeping.mark({ pulls: seen });
}

async function takeUp({ app, repo, marks: { began } }: SweepContext, remote: RemotePull): Promise<void> {
  const { workItems, queue } = app.store;
  const { number, state, mergedAt } = remote;
  const branch = remote.isFork ? null : remote.branch;
  const thread = new Thread(repo, number);
  const isOurs =
    state === 'open' ||
    (mergedAt?.getTime() ?? 0) >= began ||
    (await workItems.idOf(repo.id, number, branch)) !== undefined ||
    (await commandsOn(thread, began)).length > 0;
  if (!isOurs) return;
  const id = await track(app, repo, number, branch);
  const pull = state === 'open' ? undefined : await workItems.get(id);
  const isSettled = pull?.state === state && (pull.isFinished || pull.outcome !== null);
  if (!isSettled || (await eventsWith(app, id, thread)).some(isWaitingCommand)) await queue.now(id);
}

/** Commands on a ticket's issue, its closing, and tickets that the store has lost. */
export async function sweepTickets(sweeping: SweepContext): Promise<void> {
  const { app, repo, marks } = sweeping;
  const tickets = sweeping.records.filter(({ isTicket }) => isTicket);
  if (marks.issues && tickets.length === 0) return;
  const list = (since: number): ReturnType<typeof ownIssuesUpdatedSince> =>
    ownIssuesUpdatedSince(repo, Math.max(marks.issues ? since : 0, Date.now() - TICKETS_MILLISECONDS));
  const { news, seen } = await newsIn(marks.issues, marks.began, list, ({ number }) => number);
  if (marks.issues && news.length === 0) return;
  if (news.length > 0) await sleep(REST_OF_THE_SECOND);
  for (const issue of news) {
    const id = await app.store.workItems.idOf(repo.id, issue.number, null);
    if (id !== undefined) await wake(sweeping, [{ id }]);
    else if (issue.isOpen) await restoreTicket(app, repo, issue);
  }
  await sweeping.mark({ issues: seen });
}
