import { getPull } from '../../github/pulls.ts';
import type { MergeGroupItem } from '../../store/work-item.ts';
import { freshClone } from '../app.ts';
import { startJob } from '../jobs/run.ts';
import { assess } from '../pull-request/assess.ts';
import { publishCheck } from '../pull-request/check-run.ts';
import { PullRequestContext } from '../pull-request/context.ts';
import { ReconcileContext, type Run } from '../reconcile-context.ts';
import { track } from '../track.ts';

/** A merge queue's commit is measured like any head, and judged with what people decided on its pull request. */
export async function reconcileMergeGroup(run: Run, item: MergeGroupItem): Promise<void> {
  if (item.isFinished) return;
  const group = new ReconcileContext(run, item);
  const pull = await readPullRequest(run, item.mergeGroup.number);
  const assessment = await assess(pull, { owner: group, ...item.mergeGroup });
  await publishCheck(pull, assessment, group);
  for (const job of assessment.jobsToStart) await startJob(group, job);
  await group.save({
    report: assessment.report,
    isFinished: assessment.jobsToStart.every(({ result }) => result !== null),
  });
}

async function readPullRequest(run: Run, number: number): Promise<PullRequestContext> {
  const { app, repo } = run;
  const remote = await getPull(repo, number);
  const item = await app.store.workItems.get(
    await track(app, repo, number, remote.isFork ? null : remote.branch),
  );
  if (item?.kind !== 'pull-request') throw new Error(`pull request ${number} is not in the store`);
  return PullRequestContext.read(run, item, await freshClone(app, repo), remote);
}
