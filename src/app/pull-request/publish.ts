import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isUnassessed } from '../../card/card.ts';
import { checkTitle, conclusionOf } from '../../card/check.ts';
import { cardAsMarkdown } from '../../card/markdown.ts';
import { digestOf, findCheckRun, writeCheckRun } from '../../github/check-run.ts';
import { requestReviews, reviewsOf } from '../../github/people.ts';
import { claimsOf } from '../../intent/intent.ts';
import type { Check } from '../../model/check.ts';
import { touchesOf } from '../../model/recent.ts';
import { describeTime, listed } from '../../util/words.ts';
import type { Assessment } from './assess.ts';
import { cardRevisionsOf } from '../review/decisions.ts';
import { approvalBasisOf } from '../review/approval-basis.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

const MOST_LINKS = 3;
const MOST_SIGHTINGS = 30;

/** Writes the card and the check, each only if it changed. */
export async function publish(context: ReconcileContext, assessment: Assessment): Promise<void> {
  const { report } = assessment;
  const before = context.pull.report;
  await context.save({ report });
  if (before?.head !== report.head || conclusionOf(before) !== conclusionOf(report))
    await wakeSharers(context, [before?.head ?? [], report.head].flat());
  await setTouches(context, touchesOf(report.facts));
  // A pass never shows before the card that warrants it, and is withdrawn before anything else is written.
  // Nor does a request for approval, if it can wait: a review counts only once the card is there.
  const { check } = context.pull.memory;
  const isBlocked = check?.head === report.head && check.passes === false;
  const isCardFirst =
    conclusionOf(report) === 'success' || (isBlocked && conclusionOf(report) === 'action_required');
  for (const write of isCardFirst ? [publishCard, publishCheck] : [publishCheck, publishCard])
    await write(context, assessment);

  const { users, teams } = context.config.policy.approvals;
  const isWanted =
    !report.verdict.provisional &&
    (report.verdict.decision === 'needs-approval' || report.review?.overridableBy === 'approver');
  if (!isWanted || context.pull.memory.hasAskedReviewers || users.length + teams.length === 0) return;
  const parties = await Promise.all(users.map((user) => context.isParty(user)));
  await requestReviews(context.repo, context.remote.number, {
    users: users.filter((_, index) => !parties[index]),
    teams,
  });
  await context.remember({ hasAskedReviewers: true });
}

export async function wakeSharers(
  { app: { store }, pull }: ReconcileContext,
  heads: string[],
): Promise<void> {
  for (const head of new Set(heads))
    for (const { id } of await store.workItems.sharing(pull, head)) await store.queue.now(id);
}

/**
 * A card links to the older pull requests for its objects, which GitHub shows on those too, so a new one costs
 * the others no write. The next few hear when this one stops overlapping them, and the rest in their own time.
 */
export async function setTouches(context: ReconcileContext, touches: string[]): Promise<void> {
  const { workItems, queue } = context.app.store;
  const { pull } = context;
  if (isDeepStrictEqual(touches, pull.touches)) return;
  await context.save({ touches });
  const changed = [...new Set(touches).symmetricDifference(new Set(pull.touches))];
  for (const { id } of await workItems.overlapping(pull, changed, {
    after: pull.createdAt,
    most: MOST_LINKS,
  }))
    await queue.now(id);
}

/** A renewal writes nothing, so the time that is shown is that of the dry-run's own facts. */
function validityOf({ report: { review, facts }, job }: Assessment): string | undefined {
  if (!review?.validUntil || review.isExpired || !job) return undefined;
  const gained =
    job.renewedAt && facts.objects.length > 0 ? job.renewedAt.getTime() - Date.parse(facts.measuredAt) : 0;
  const until = `valid until ${describeTime(new Date(Date.parse(review.validUntil) - gained).toISOString())}`;
  return job.provisional.basis === 'live' && facts.objects.length > 0
    ? `${until}, then while the cluster is unchanged`
    : until;
}

function markdownOf({ pull }: ReconcileContext, assessment: Assessment, related: string[]): string {
  const { report, job, planJob } = assessment;
  // Linked only once it has ended, since a link for its own sake would cost two more writes.
  const run = job?.result && job.runUrl ? `[CI run](${job.runUrl})` : undefined;
  const footer = [
    `Commit \`${report.head.slice(0, 7)}\``,
    `code \`${report.code}\``,
    validityOf(assessment),
    run,
    planJob?.result && planJob.runUrl && `[plan run](${planJob.runUrl})`,
  ]
    .filter(Boolean)
    .join(' · ');
  const claims = pull.proposal?.agent ? claimsOf(pull.proposal.intent, pull.proposal.agent) : undefined;
  if (pull.errand?.kind === 'action') return cardAsMarkdown(report, { claims, footer, ticket: pull.errand });
  return cardAsMarkdown(report, { claims, footer, related, withCommands: true });
}

export async function publishCard(context: ReconcileContext, assessment: Assessment): Promise<void> {
  const { app, repo, remote, thread } = context;
  const { report, footprint, undone, job } = assessment;
  const isBeside = isUnassessed(report) || (!job && remote.baseBranch !== repo.defaultBranch);
  if (isBeside && context.pull.memory.cardId === undefined) return;
  const others = (
    await app.store.workItems.overlapping(context.pull, context.pull.touches, {
      before: context.pull.createdAt,
      most: MOST_LINKS + 1,
    })
  ).flatMap(({ number }) => (number === null ? [] : `#${number}`));
  const related = [
    ...(undone === undefined ? [] : [`It undoes #${undone}, which was merged lately.`]),
    ...(others.length > 0
      ? [
          `Also open for the same objects: ${listed(others.slice(0, MOST_LINKS))}${others.length > MOST_LINKS ? ', and more' : ''}.`,
        ]
      : []),
  ];

  // While facts are measured again, the last ones still stand for anyone who approves their code.
  const sightings = cardRevisionsOf(context);
  const last = sightings.at(-1)?.footprint;
  const isNew = !isDeepStrictEqual(last, footprint) && (footprint.isFinal || last?.code !== footprint.code);
  const [afterComment, { lastId: afterReview }] = isNew
    ? await Promise.all([
        thread.lastId(),
        context.pull.errand ? context.reviews() : reviewsOf(repo, remote.number),
      ])
    : [0, { lastId: 0 }];
  const markdown = markdownOf(context, assessment, related);
  const seen = {
    head: remote.head,
    sightings: [...sightings, { footprint, afterComment, afterReview }].slice(-MOST_SIGHTINGS),
  };
  if (isNew) await context.remember({ perhapsSeen: { seen, digest: hash('sha256', markdown) } });
  const cardId = await thread.publish('card', markdown, context.pull.memory.cardId);
  if (isNew || cardId !== context.pull.memory.cardId)
    await context.remember({ cardId, ...(isNew && { seen, perhapsSeen: undefined }) });
}

/** People may have read and approved a card whose write seemed to fail. Call this before anything weighs what they said. */
export async function settleCardInDoubt(context: ReconcileContext): Promise<void> {
  const { perhapsSeen } = context.pull.memory;
  if (!perhapsSeen) return;
  const hasArrived = (await context.thread.all()).some(
    ({ user, body = '' }) =>
      user?.login === context.repo.botLogin &&
      hash('sha256', body.slice(0, body.lastIndexOf('\n\n<!--'))) === perhapsSeen.digest,
  );
  await context.remember({ perhapsSeen: undefined, ...(hasArrived && { seen: perhapsSeen.seen }) });
}

export async function publishCheck(context: ReconcileContext, assessment: Assessment): Promise<void> {
  const { report, job, planJob } = assessment;
  const { repo, pull, remote } = context;
  const { head, review } = report;
  if (job?.result && (!planJob || planJob.result))
    await context.audit(planJob?.id ?? job.id, 'facts', null, {
      summary: `code ${report.code}: ${checkTitle(report, undefined)}`,
      run: job.runUrl,
      report,
    });
  // A check run belongs to a commit, so it passes only if every pull request of that commit does.
  const sharers = await context.app.store.workItems.sharing(pull, head);
  const blocker =
    conclusionOf(report) === 'success' &&
    sharers.find((other) => other.report && conclusionOf(other.report) !== 'success');
  const check: Check = {
    conclusion: blocker ? 'action_required' : conclusionOf(report),
    title: blocker
      ? `#${blocker.number} has the same commit, and does not pass`
      : checkTitle(report, validityOf(assessment)),
    summary: markdownOf(context, assessment, []),
    detailsUrl: (job?.result && job.runUrl) || (planJob?.result && planJob.runUrl) || remote.url,
  };
  const known = sharers.length === 0 ? pull.memory.check : undefined;
  let run = known?.head === head ? known : await findCheckRun(repo, head);
  if (run?.digest !== digestOf(check)) {
    const mayPass = check.conclusion === 'success' || run?.passes === true;
    await context.save({ mayPass, memory: { ...context.pull.memory, check: undefined } });
    run = await writeCheckRun(repo, { id: pull.id, head }, run, check);
  }
  const pass =
    check.conclusion === 'success'
      ? { head, until: review?.validUntil ?? null, grounds: await approvalBasisOf(context, report) }
      : undefined;
  await context.save({
    mayPass: pass !== undefined,
    memory: {
      ...context.pull.memory,
      check: sharers.length === 0 ? run : undefined,
      pass,
      expired: review?.isExpired ? head : undefined,
    },
  });
}
