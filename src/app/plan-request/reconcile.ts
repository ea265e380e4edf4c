import type { Repo } from '../../github/github.ts';
import type { WorkItem } from '../../store/work-item.ts';
import type { App } from '../app.ts';
import { followJob, startJob } from '../jobs/run.ts';

/** A plan that an agent asked for has a job, and nothing on GitHub. */
export async function reconcilePlanRequest(app: App, repo: Repo, { id }: WorkItem): Promise<void> {
  const stored = await app.store.jobs.latestFor(id, 'plan');
  const job = stored && (await followJob(app, repo, stored));
  if (job && !job.result) return startJob(app, repo, job);
  await app.store.workItems.update(id, { state: 'closed', isFinished: true });
}
