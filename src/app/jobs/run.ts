import { conclusionOf, dispatch, findRun, type WorkflowRun } from '../../github/workflow.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { inSeconds } from '../../util/time.ts';
import { describeTime } from '../../util/words.ts';
import type { Job } from '../../store/jobs.ts';
import type { Run } from '../reconcile-context.ts';

// A new run takes a moment to show in GitHub's list.
const RUN_APPEARS_MILLISECONDS = 5000;

/** Ends a job whose run is over, or overdue, without having reported. Such a job counts as failed. */
export async function followJob({ app: { store, counts }, repo, wakeAt }: Run, job: Job): Promise<Job> {
  if (job.result || !job.deadline) return job;
  const conclusion = job.runId === null ? undefined : await conclusionOf(repo, job.runId);
  if (!conclusion && job.deadline > new Date()) {
    wakeAt(job.deadline);
    return job;
  }
  const reason = conclusion
    ? `its run ended (${conclusion}) without reporting`
    : `it had not reported by ${describeTime(job.deadline.toISOString())}`;
  const ended = await store.jobs.finish(job.id, { outcome: 'failed', reason });
  // Its own result may have come meanwhile.
  if (ended.result?.outcome === 'failed' && ended.result.reason === reason)
    counts.jobEnded(job.subject, 'silent');
  return ended;
}

/** Sees that a job has a run. A dispatch whose answer was lost is looked for before it is sent again. */
export async function startJob(
  { app: { store, settings, counts }, repo, wakeAt }: Run,
  job: Job,
): Promise<void> {
  if (job.result || job.runId !== null) return;
  const seconds = settings.jobTimeoutSeconds + ('extraSeconds' in job.subject ? job.subject.extraSeconds : 0);
  const started = async (run: WorkflowRun | undefined): Promise<void> => {
    const { deadline } = await store.jobs.markStarted(job.id, inSeconds(seconds), run);
    if (deadline) wakeAt(deadline);
  };
  if (job.dispatchedAt) {
    const found = await findRun(repo, job.id);
    if (found) {
      await started(found);
      return store.queue.now(job.workItemId);
    }
    const lookAgain = new Date(job.dispatchedAt.getTime() + RUN_APPEARS_MILLISECONDS);
    if (lookAgain > new Date()) return wakeAt(lookAgain);
  }
  await store.jobs.markDispatched(job.id, new Date());
  const run = await attempt(dispatch(repo, { id: job.id, kind: job.subject.kind }));
  if (run instanceof ProvisoError) {
    if (run.code !== 'bad-config') throw run;
    await store.jobs.finish(job.id, { outcome: 'failed', reason: run.message });
    counts.jobEnded(job.subject, 'not-started');
  } else {
    await started(run);
    if (run) return;
  }
  await store.queue.now(job.workItemId);
}
