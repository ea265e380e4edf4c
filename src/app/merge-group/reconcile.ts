import type { Repo } from '../../github/github.ts';
import { getPull } from '../../github/pulls.ts';
import type { MergeGroup, WorkItem } from '../../store/work-item.ts';
import { type App, freshClone } from '../app.ts';
import { assess } from '../pull-request/assess.ts';
import { startJob } from '../jobs/run.ts';
import { publishCheck } from '../pull-request/publish.ts';
import { ReconcileContext } from '../reconcile-context.ts';

/** A merge queue's trial commit is measured like any head, and judged with what people agreed to on its pull request. */
export async function reconcileGroup(
  app: App,
  repo: Repo,
  record: WorkItem,
  group: MergeGroup,
): Promise<void> {
  if (record.isFinished) return;
  const { workItems } = app.store;
  const remote = await getPull(repo, group.number);
  const own = await workItems.get((await workItems.idOf(repo.id, group.number, null)) ?? '');
  const memory = { ...record.memory, seen: own?.memory.seen, consents: own?.memory.consents ?? [] };
  const context = await ReconcileContext.begin(
    app,
    await freshClone(app, repo),
    { ...record, memory, proposal: own?.proposal ?? null },
    remote,
    own?.id,
  );
  const assessment = await assess(context);
  await publishCheck(context, assessment);
  for (const job of assessment.jobsToStart) await startJob(app, repo, job);
  await context.save({
    report: assessment.report,
    isFinished: assessment.jobsToStart.every(({ result }) => result !== null),
  });
}
