import type { Repo } from '../../github/github.ts';
import { getPull } from '../../github/pulls.ts';
import type { MergeGroup, PullRequest } from '../../store/work-item.ts';
import { type App, freshClone } from '../app.ts';
import { assess } from '../pull-request/assess.ts';
import { startJob } from '../jobs/run.ts';
import { publishCheck } from '../pull-request/publish.ts';
import { Visit } from '../reconcile-context.ts';

/** A merge queue's trial commit is measured like any head, and judged with what people agreed to on its pull request. */
export async function reconcileGroup(
  app: App,
  repo: Repo,
  record: PullRequest,
  group: MergeGroup,
): Promise<void> {
  if (record.isFinished) return;
  const { pullRequests } = app.store;
  const remote = await getPull(repo, group.number);
  const own = await pullRequests.get((await pullRequests.idOf(repo.id, group.number, null)) ?? '');
  const memory = { ...record.memory, seen: own?.memory.seen, consents: own?.memory.consents ?? [] };
  const visit = await Visit.begin(
    app,
    await freshClone(app, repo),
    { ...record, memory, proposal: own?.proposal ?? null },
    remote,
    own?.id,
  );
  const assessment = await assess(visit);
  await publishCheck(visit, assessment);
  for (const job of assessment.jobsToStart) await startJob(app, repo, job);
  await visit.save({
    report: assessment.report,
    isFinished: assessment.jobsToStart.every(({ result }) => result !== null),
  });
}
