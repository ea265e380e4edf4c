import { isDeepStrictEqual } from 'node:util';
import { isUnassessed } from '../../card/card.ts';
import { conclusionOf } from '../../card/check.ts';
import { touchesOf } from '../../kube/fact-keys.ts';
import { listed } from '../../util/words.ts';
import { ensureCard, saveCardStatus } from '../review/card.ts';
import type { Assessment } from './assess.ts';
import { drawAttention } from './attention.ts';
import { publishCheck } from './check-run.ts';
import type { PullRequestContext } from './context.ts';
import { markdownOf } from './markdown.ts';

const MOST_LINKS = 3;

/** Writes the card and the check, each only if it changed. */
export async function publish(context: PullRequestContext, assessment: Assessment): Promise<void> {
  const { report } = assessment;
  const conclusion = conclusionOf(report);
  const before = context.item.report;
  await context.save({ report });
  if (before?.head !== report.head || conclusionOf(before) !== conclusion)
    await wakeSameCommit(context, [before?.head ?? [], report.head].flat());
  await setTouches(context, touchesOf(report.facts));
  // The order guards against a crash between the two writes: the check must never be green beside an old card.
  // So the card goes first for a pass, and the check otherwise. If the check blocks the merge already, the card also
  // goes first for a request for approval, because an approval that is given before the card appears does not count.
  const { run } = context.item.checkStatus;
  const isBlocked = run?.head === report.head && run.passes === false;
  const isCardFirst = conclusion === 'success' || (isBlocked && conclusion === 'action_required');
  for (const write of isCardFirst ? [publishCard, publishCheck] : [publishCheck, publishCard])
    await write(context, assessment);
  if (!report.verdict.provisional && context.item.card.concludedHead !== report.head)
    await saveCardStatus(context, { concludedHead: report.head });
  await drawAttention(context, assessment);
}

/** Queues the other open pull requests at these commits, which share a check run with this one. */
export async function wakeSameCommit(
  { app: { store }, item }: PullRequestContext,
  heads: string[],
): Promise<void> {
  for (const head of new Set(heads))
    for (const { id } of await store.workItems.sharing(item, head)) await store.queue.now(id);
}

/**
 * A card links to the older pull requests for its objects. GitHub shows the link on those too, so a new one costs
 * them no write. When this one's objects change, the next few newer ones are queued to update their links.
 */
export async function setTouches(context: PullRequestContext, touches: string[]): Promise<void> {
  const { workItems, queue } = context.app.store;
  const { item } = context;
  if (isDeepStrictEqual(touches, item.touches)) return;
  await context.save({ touches });
  const changed = [...new Set(touches).symmetricDifference(new Set(item.touches))];
  const newer = await workItems.overlapping(item, changed, { after: item.createdAt, most: MOST_LINKS });
  for (const { id } of newer) await queue.now(id);
}

async function publishCard(context: PullRequestContext, assessment: Assessment): Promise<void> {
  const { app, repo, remote, item } = context;
  const { report, scope, undone, job } = assessment;
  const needsNoCard = isUnassessed(report) || (!job && remote.baseBranch !== repo.defaultBranch);
  if (needsNoCard && item.card.commentId === undefined) return;
  const older = await app.store.workItems.overlapping(item, item.touches, {
    before: item.createdAt,
    most: MOST_LINKS + 1,
  });
  const links = older.flatMap(({ number }) => (number === null ? [] : `#${number}`));
  const more = links.length > MOST_LINKS ? ', and more' : '';
  const related = [
    ...(undone === undefined ? [] : [`It undoes #${undone}, which was merged lately.`]),
    ...(links.length > 0
      ? [`Also open for the same objects: ${listed(links.slice(0, MOST_LINKS))}${more}.`]
      : []),
  ];
  await ensureCard(context, markdownOf(item, assessment, related), scope);
}
