import type { PlanRequestItem } from '../../store/work-item.ts';
import { followJob, startJob } from '../jobs/run.ts';
import { ReconcileContext, type Run } from '../reconcile-context.ts';

/** Starts the plan's CI job, and follows it to its end. The agent reads the result from the job. */
export async function reconcilePlanRequest(run: Run, item: PlanRequestItem): Promise<void> {
  const stored = await run.app.store.jobs.latestFor(item.id, 'plan');
  // The request stores the job just after the work item, and then queues this again.
  if (!stored && Date.now() - item.createdAt.getTime() < 60_000)
    return run.wakeAt(new Date(Date.now() + 60_000));
  const job = stored && (await followJob(run, stored));
  if (job && !job.result) return startJob(run, job);
  await new ReconcileContext(run, item).save({ isFinished: true });
}
