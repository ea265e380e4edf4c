import { findCheckRun, writeCheckRun } from '../../github/check-run.ts';
import { getPull } from '../../github/pulls.ts';
import type { PullRequestItem } from '../../store/work-item.ts';
import { type App, repoOf } from '../app.ts';

/** For a run that failed, as when Git is away. It withdraws a pass that has expired, or that `keepsFailing` to be confirmed. */
export async function withdrawUnconfirmedPass(
  app: App,
  item: PullRequestItem,
  keepsFailing: boolean,
): Promise<void> {
  const { id, number, generation, checkStatus } = item;
  const { pass, expiredHead } = checkStatus;
  const isExpired = Date.parse(pass?.until ?? '') <= Date.now();
  if (!item.checkMayBeGreen || number === null || !(isExpired || keepsFailing)) return;
  const repo = await repoOf(app, item);
  if (!repo) return;
  // GitHub is asked, because the store knows nothing of a pass whose write failed, or that is older than the store.
  const { state, head, url } = await getPull(repo, number);
  if (state !== 'open') return;
  const run = await findCheckRun(repo, head);
  const title = isExpired
    ? 'The facts expired, and could not be measured again'
    : 'The pass could not be confirmed';
  const { workItems } = app.store;
  await workItems.update(item, { checkStatus: { pass, expiredHead } }, generation);
  if (run?.passes)
    await writeCheckRun(repo, { id, head }, run, {
      conclusion: 'action_required',
      title,
      summary: `${title}. Proviso keeps trying.`,
      detailsUrl: url,
    });
  const withdrawn = { expiredHead: isExpired ? pass?.head : expiredHead };
  await workItems.update(item, { checkMayBeGreen: false, checkStatus: withdrawn }, generation);
}
