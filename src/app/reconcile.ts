import { withReserve } from '../github/budget.ts';
import type { ReconcileJob } from '../store/queue.ts';
import { isChecked, type WorkItem } from '../store/work-item.ts';
import { type App, repoOf } from './app.ts';
import { reconcileMergeGroup } from './merge-group/reconcile.ts';
import { notifyOfState } from './notifications/notices.ts';
import { reconcilePlanRequest } from './plan-request/reconcile.ts';
import { reconcilePullRequest } from './pull-request/reconcile.ts';
import type { Run } from './reconcile-context.ts';
import { callNextInLine, retryLater, waitsItsTurn } from './retry.ts';
import { sweepSoon } from './sweep/sweep.ts';
import { reconcileTicket } from './ticket/reconcile.ts';

/**
 * Brings what GitHub shows for one work item in line with what GitHub and the store say now. Events only
 * ask for this, and it may run any number of times, so their order and repetition cannot matter.
 */
export async function reconcile(app: App, job: ReconcileJob): Promise<'ok' | 'failed' | 'waiting'> {
  const { workItems, queue } = app.store;
  const item = await workItems.begin(job.id);
  if (!item) return 'ok';
  const observedGeneration = item.generation;
  if (await waitsItsTurn(app, item, job)) {
    await workItems.update(item, { observedGeneration });
    return 'waiting';
  }
  const wakeTimes: number[] = [];
  try {
    await withReserve(item.kind === 'pull-request' && item.isRollback ? 'rollback' : undefined, async () => {
      const run = await startRun(app, item, (time) => wakeTimes.push(time.getTime()));
      if (run) await reconcileKind(run, item);
      if (run) await notifyOfState(run, item.id);
    });
  } catch (error) {
    await retryLater(app, item, error);
    return 'failed';
  }
  await workItems.update(item, { observedGeneration, failures: 0 });
  if (wakeTimes.length > 0) await queue.later(item.id, new Date(Math.min(...wakeTimes)));
  await callNextInLine(app, job);
  return 'ok';
}

function reconcileKind(run: Run, item: WorkItem): Promise<void> {
  switch (item.kind) {
    case 'pull-request':
      return reconcilePullRequest(run, item);
    case 'ticket':
      return reconcileTicket(run, item);
    case 'merge-group':
      return reconcileMergeGroup(run, item);
    case 'plan-request':
      return reconcilePlanRequest(run, item);
  }
}

/** Returns undefined where the app is not installed. The sweep queues the item again once it is. */
async function startRun(app: App, item: WorkItem, wakeAt: Run['wakeAt']): Promise<Run | undefined> {
  const repo = await repoOf(app, item);
  await sweepSoon(app, repo ?? { id: item.repositoryId, fullName: item.repository });
  if (!repo) {
    await app.store.repositories.saveCursors(item.repositoryId, { wasUninstalled: true });
    return undefined;
  }
  // The last of GitHub's reads are kept for checks that may have to be withdrawn.
  if (isChecked(item) && !item.checkMayBeGreen) await app.budget.assertReadsToSpare(repo.installationId);
  return { app, repo, wakeAt };
}
