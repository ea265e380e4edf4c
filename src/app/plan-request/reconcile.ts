import type { PlanRequestItem } from '../../store/work-item.ts';
import { followJob, startJob } from '../jobs/run.ts';
import { ReconcileContext, type Run } from '../reconcile-context.ts';

const WAIT_FOR_JOB_MILLISECONDS = 60_000;

/** Starts the plan's CI job, and follows it to its end. The agent reads the result from the job. */
export async function reconcilePlanRequest(run: Run, item: PlanRequestItem): Promise<void> {
  const stored = await run.app.store.jobs.latestFor(item.id, 'plan');
  // The request stores the job just after the work item, and then queues this again.
  const giveUpAt = new Date(item.createdAt.getTime() + WAIT_FOR_JOB_MILLISECONDS);
  if (!stored && giveUpAt > new Date()) return run.wakeAt(giveUpAt);
  const job = stored && (await followJob(run, stored));
  if (job && !job.result) return startJob(run, job);
  await new ReconcileContext(run, item).save({ isFinished: true });
}
