import { isRateLimited } from '../../github/faults.ts';
import { endedRuns, lastOwnComment } from '../../github/listings.ts';
import type { Rights } from '../../github/people.ts';
import { messageOf, ProvisoError } from '../../util/errors.ts';
import { redact } from '../../redact/redact.ts';
import type { Cursors } from '../../store/repositories.ts';
import { type App, repoOf } from '../app.ts';
import { approvalBasisHolds } from '../review/approval-basis.ts';
import { sweepBases, sweepPushes } from './branches.ts';
import { type SweepContext, wake } from './context.ts';
import { sweepPulls, sweepTickets } from './threads.ts';

const LONGEST_LOOK_BACK_MILLISECONDS = 7 * 24 * 3600 * 1000;
/** With more, they are picked at random, so that a sweep stays within GitHub's limit on requests a minute. */
const MOST_REVIEWS_READ = 100;

/** Finds what no webhook brought, and queues it. What it costs follows what has changed, and not what is open. */
export async function sweep(app: App, repositoryId: number): Promise<void> {
  const { repositories, workItems } = app.store;
  const known = await repositories.get(repositoryId);
  if (!known) return;
  const mark = (marks: Cursors): Promise<void> => repositories.mark(repositoryId, marks);
  try {
    const repo = await repoOf(app, { repositoryId, repository: known.name });
    if (!repo) return await repositories.absent(repositoryId);
    if (repo.fullName !== known.name) await workItems.rename(repo.id, repo.fullName);
    // A new store answers for what has happened since the app last spoke. If it never has, it is newly installed.
    // What it has said with this store, before a first sweep got this far, does not count.
    const created = known.createdAt.getTime() - 1000;
    const began =
      known.marks.began ??
      Math.max((await lastOwnComment(repo, created)) ?? created, Date.now() - LONGEST_LOOK_BACK_MILLISECONDS);
    if (known.marks.began === undefined) await mark({ began });
    const records = await workItems.unfinished(repo.id);
    const sweeping = { app, repo, marks: { ...known.marks, began }, records, mark };
    // Each part stands alone, so that one failure hides no stale pass.
    const parts = [sweepBases, sweepApprovals, sweepPulls, sweepTickets, sweepRuns, sweepPushes, resume];
    for (const part of await Promise.allSettled(parts.map((one) => one(sweeping))))
      if (part.status === 'rejected') throw part.reason;
    await repositories.succeeded(repo.id, repo.fullName);
  } catch (error) {
    app.log.warn({ repository: known.name, cause: redact(messageOf(error)) }, 'sweeping failed');
    const wait = error instanceof ProvisoError && isRateLimited(error) ? error.retryAfterSeconds : undefined;
    await repositories.failed(repositoryId, wait);
  }
}

async function sweepApprovals(sweeping: SweepContext): Promise<void> {
  const asked = new Map<string, Rights>();
  const passes = sweeping.records
    .flatMap(({ id, number, state, pass }) =>
      number !== null && state === 'open' && pass?.grounds
        ? { id, number, grounds: pass.grounds, lot: Math.random() }
        : [],
    )
    .toSorted((a, b) => a.lot - b.lot);
  let reads = 0;
  for (const { id, number, grounds } of passes) {
    if (grounds.reviews.length > 0 && ++reads > MOST_REVIEWS_READ) continue;
    if (!(await approvalBasisHolds(sweeping.repo, number, grounds, asked))) await wake(sweeping, [{ id }]);
  }
}

/** Runs that ended without reporting. One that is too old to be listed is ended by its deadline. */
async function sweepRuns({ app: { store }, repo, records }: SweepContext): Promise<void> {
  const awaited = records.length === 0 ? [] : await store.jobs.awaitedRuns(repo.id);
  if (awaited.length === 0) return;
  const ended = await endedRuns(repo);
  for (const { runId, pullRequestId } of awaited) if (ended.has(runId)) await store.queue.now(pullRequestId);
}

async function resume(sweeping: SweepContext): Promise<void> {
  if (!sweeping.marks.wasUninstalled) return;
  await wake(sweeping, sweeping.records);
  await sweeping.mark({ wasUninstalled: false });
}
