import { remoteBranches, RemoteRefusal } from '../../git/remote.ts';
import { type Push, pushesTo } from '../../github/pushes.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { branchOf, idOfBranch } from '../../model/proposal.ts';
import type { Outline } from '../../store/work-items.ts';
import { openBase } from '../../flows/base.ts';
import { audit, freshClone } from '../app.ts';
import { stillStands } from '../jobs/check.ts';
import { MERGE_QUEUE_BRANCHES, trackGroups } from '../track.ts';
import { newsIn, type SweepContext, wake } from './context.ts';

// The request that pushed a branch has stored its record by then, if it ever will.
const STRAY_MILLISECONDS = 10_000;
const MOST_BLIND_SWEEPS = 2;

/** Pushes to the branches that open pull requests are aimed at. */
export async function sweepBases(sweeping: SweepContext): Promise<void> {
  // One that is being opened may be measured against the old tip just now.
  const open = sweeping.records.filter(({ state }) => state === 'open' || state === 'accepted');
  if (open.length === 0) return;
  try {
    await followBases(sweeping, open);
    if (sweeping.marks.blindSweeps) await sweeping.mark({ blindSweeps: 0 });
  } catch (error) {
    const blindSweeps = sweeping.marks.blindSweeps ?? 0;
    // Without Git nobody can tell whether a pass still holds, and the reconciler withdraws one that it cannot confirm.
    if (blindSweeps === MOST_BLIND_SWEEPS)
      await wake(
        sweeping,
        open.filter(({ mayPass }) => mayPass),
      );
    await sweeping.mark({ blindSweeps: blindSweeps + 1 });
    throw error;
  }
}

async function followBases(sweeping: SweepContext, records: Outline[]): Promise<void> {
  const { app, repo, marks } = sweeping;
  const branches = await attempt(remoteBranches(repo.remote));
  // After a refusal every branch counts as moved, and `freshClone` has the repository looked up anew.
  if (branches instanceof ProvisoError && !(branches instanceof RemoteRefusal)) throw branches;
  const tips: Record<string, string> = {};
  for (const name of [repo.defaultBranch, ...records.flatMap(({ baseBranch }) => baseBranch ?? [])])
    tips[name] = (branches instanceof Map && branches.get(name)) || '';
  const hasMoved = (branch: string): boolean => tips[branch] !== marks.tips?.[branch];
  if (!Object.keys(tips).some(hasMoved)) return;

  // Only now, or the copy of every repository with an open pull request would be in use for good, and never evicted.
  const { mirror, tip, origin } = await freshClone(app, repo);
  tips[repo.defaultBranch] = tip.sha;
  const home = hasMoved(repo.defaultBranch)
    ? await attempt(openBase(mirror.repository, tip, origin))
    : undefined;
  const isReached = async ({ id, baseBranch }: Outline): Promise<boolean> => {
    if (!home) return baseBranch !== null && hasMoved(baseBranch);
    if (home instanceof ProvisoError || baseBranch !== repo.defaultBranch) return true;
    return (await attempt(stillStands(app, id, home))) !== true;
  };
  for (const record of records.toSorted((a, b) => Number(b.mayPass) - Number(a.mayPass)))
    if (record.number !== null && (await isReached(record))) await wake(sweeping, [record]);
  await sweeping.mark({ tips });
}

/** Direct pushes to the default branch, merge groups, and proposals whose branch is all that there is of them. */
export async function sweepPushes(sweeping: SweepContext): Promise<void> {
  const { app, repo, marks } = sweeping;
  const list = (since: number): Promise<Push[]> => pushesTo(repo, undefined, since);
  const { news, seen } = await newsIn(marks.pushes, marks.began, list, ({ id }) => id);
  for (const push of news) await auditDirectPush(sweeping, push);
  const isNewsUnder = (prefix: string): boolean =>
    !marks.pushes || news.some(({ branch }) => branch.startsWith(prefix));
  if (isNewsUnder(MERGE_QUEUE_BRANCHES)) await trackGroups(app, repo);
  if (isNewsUnder(branchOf('')) || Object.keys(marks.strays ?? {}).length > 0) await adoptStrays(sweeping);
  if (!marks.pushes || news.length > 0) await sweeping.mark({ pushes: seen });
}

async function auditDirectPush({ app, repo, marks }: SweepContext, push: Push): Promise<void> {
  const { id, branch, type, before, after, by, at } = push;
  if (branch !== repo.defaultBranch || at < marks.began || (type !== 'push' && type !== 'force_push')) return;
  const summary = `${type === 'push' ? 'pushed' : 'force-pushed'} ${after.slice(0, 7)} to ${branch}, with no pull request`;
  await audit(app, `${repo.id} push ${id}`, {
    type: 'push',
    repository: repo.fullName,
    id: null,
    pullRequest: null,
    actor: by,
    details: { summary, before, commit: after, pushedAt: new Date(at).toISOString() },
  });
}

async function adoptStrays(sweeping: SweepContext): Promise<void> {
  const { app, repo, marks } = sweeping;
  const ids = [...(await remoteBranches(repo.remote, branchOf(''))).keys()].flatMap(
    (branch) => idOfBranch(branch) ?? [],
  );
  const strays: Record<string, number> = {};
  for (const id of await app.store.workItems.missing(ids)) {
    const firstSeen = marks.strays?.[id] ?? Date.now();
    if (Date.now() - firstSeen < STRAY_MILLISECONDS) {
      strays[id] = firstSeen;
      continue;
    }
    await app.store.workItems.add({
      id,
      repositoryId: repo.id,
      repository: repo.fullName,
      branch: branchOf(id),
    });
    await wake(sweeping, [{ id }]);
  }
  if (Object.keys({ ...strays, ...marks.strays }).length === 0) return;
  await sweeping.mark({ strays });
  await app.store.repositories.note(repo);
}
