import { appliedSummary } from '../../card/apply.ts';
import type { Applied } from '../../model/job.ts';
import type { Apply } from '../../model/proposal.ts';
import { type Job, slotOf } from '../../store/jobs.ts';
import type { PullRequestItem } from '../../store/work-item.ts';
import type { App } from '../app.ts';
import { plansToApply } from '../apply/decision.ts';

const MOST_STEPS = 40;

/** How an apply job ended. One that failed after it spent its plan id may have done anything. */
export async function endingOf(
  { store }: App,
  job: Job,
  result: Applied | { outcome: 'failed'; reason: string },
): Promise<Applied> {
  if (result.outcome === 'applied') return result;
  const hasBegun = await store.planIds.wasUsedBy(job.id);
  return { outcome: 'applied', done: hasBegun ? null : [], failed: [], error: result.reason };
}

/** What became of each workspace that Proviso applies for a merge. */
export function appliesOf(app: App, item: PullRequestItem): Promise<Apply[]> {
  const workspaces = item.state === 'merged' ? plansToApply(item) : [];
  return Promise.all(workspaces.map(({ workspace }) => applyOf(app, item, workspace)));
}

async function applyOf(app: App, item: PullRequestItem, workspace: string): Promise<Apply> {
  const job = await app.store.jobs.latestFor(item.id, slotOf({ kind: 'apply', workspace }));
  const without = (state: Apply['state'], summary: string): Apply => ({
    workspace,
    state,
    summary,
    done: [],
    failed: [],
  });
  if (!job && item.afterMerge.unrecorded?.plans.some((plan) => plan.workspace === workspace))
    return { ...without('unknown', 'NOT KNOWN: Proviso has no record of a plan or an apply.'), done: null };
  if (job?.result?.outcome === 'differs')
    return without(
      'held',
      'NOT APPLIED: the plan is not the reviewed one, or policy holds it back. It waits for a person.',
    );
  if (job?.result?.outcome !== 'applied' && job?.result?.outcome !== 'failed')
    return without('pending', 'Its apply has not ended yet.');
  const ending = await endingOf(app, job, job.result);
  const { done, failed, error } = ending;
  const unfinished =
    done === null ? 'unknown' : done.length + failed.length > 0 ? 'partly-applied' : 'failed';
  return {
    workspace,
    state: error === null ? 'applied' : unfinished,
    summary: appliedSummary(ending),
    done: done?.slice(0, MOST_STEPS) ?? null,
    failed: failed.slice(0, MOST_STEPS),
  };
}
