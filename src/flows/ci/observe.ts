import { setTimeout as sleep } from 'node:timers/promises';
import type { JobResult } from '../../model/job.ts';
import { startingFrom } from '../outcome/prediction.ts';
import { progressOf } from '../outcome/progress.ts';
import { baseForJob, type ClusterJobContext, type SubjectOf } from './context.ts';

const POLL_MILLISECONDS = 2000;

/** Watches a merged change until its rollout has succeeded or failed, or the job's time is up. */
export async function runObserve(
  subject: SubjectOf<'observe'>,
  context: ClusterJobContext,
): Promise<JobResult> {
  const merged = await baseForJob(subject, subject.prediction.commit, context);
  const end = Date.now() + subject.watchSeconds * 1000;
  for (let { prediction } = subject; ;) {
    const progress = await progressOf(merged, context.remote, prediction, context.newAccess());
    if (progress.state === 'healthy' || progress.state === 'failed' || Date.now() >= end)
      return { outcome: 'observed', progress };
    prediction = startingFrom(prediction, progress);
    await sleep(POLL_MILLISECONDS);
  }
}
