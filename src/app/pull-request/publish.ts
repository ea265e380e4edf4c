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
import { sightingsOf } from '../review/decisions.ts';
import { groundsOf } from '../review/approval-basis.ts';
import type { Visit } from '../reconcile-context.ts';

const MOST_LINKS = 3;
const MOST_SIGHTINGS = 30;

/** Writes the card and the check, each only if it changed. */
export async function publish(visit: Visit, assessment: Assessment): Promise<void> {
  const { report } = assessment;
  const before = visit.pull.report;
  await visit.save({ report });
  if (before?.head !== report.head || conclusionOf(before) !== conclusionOf(report))
    await wakeSharers(visit, [before?.head ?? [], report.head].flat());
  await setTouches(visit, touchesOf(report.facts));
  // A pass never shows before the card that warrants it, and is withdrawn before anything else is written.
  // Nor does a request for approval, if it can wait: a review counts only once the card is there.
  const { check } = visit.pull.memory;
  const isBlocked = check?.head === report.head && check.passes === false;
  const isCardFirst =
    conclusionOf(report) === 'success' || (isBlocked && conclusionOf(report) === 'action_required');
  for (const write of isCardFirst ? [publishCard, publishCheck] : [publishCheck, publishCard])
    await write(visit, assessment);

  const { users, teams } = visit.config.policy.approvals;
  const isWanted =
    !report.verdict.provisional &&
    (report.verdict.decision === 'needs-approval' || report.review?.overridableBy === 'approver');
  if (!isWanted || visit.pull.memory.hasAskedReviewers || users.length + teams.length === 0) return;
  const parties = await Promise.all(users.map((user) => visit.isParty(user)));
  await requestReviews(visit.repo, visit.remote.number, {
    users: users.filter((_, index) => !parties[index]),
    teams,
  });
  await visit.remember({ hasAskedReviewers: true });
}

export async function wakeSharers({ app: { store }, pull }: Visit, heads: string[]): Promise<void> {
  for (const head of new Set(heads))
    for (const { id } of await store.pullRequests.sharing(pull, head)) await store.queue.now(id);
}

/**
 * A card links to the older pull requests for its objects, which GitHub shows on those too, so a new one costs
 * the others no write. The next few hear when this one stops overlapping them, and the rest in their own time.
 */
export async function setTouches(visit: Visit, touches: string[]): Promise<void> {
  const { pullRequests, queue } = visit.app.store;
  const { pull } = visit;
  if (isDeepStrictEqual(touches, pull.touches)) return;
  await visit.save({ touches });
  const changed = [...new Set(touches).symmetricDifference(new Set(pull.touches))];
  for (const { id } of await pullRequests.overlapping(pull, changed, {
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

function markdownOf({ pull }: Visit, assessment: Assessment, related: string[]): string {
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

export async function publishCard(visit: Visit, assessment: Assessment): Promise<void> {
  const { app, repo, remote, thread } = visit;
  const { report, footprint, undone, job } = assessment;
  const isBeside = isUnassessed(report) || (!job && remote.baseBranch !== repo.defaultBranch);
  if (isBeside && visit.pull.memory.cardId === undefined) return;
  const others = (
    await app.store.pullRequests.overlapping(visit.pull, visit.pull.touches, {
      before: visit.pull.createdAt,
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
  const sightings = sightingsOf(visit);
  const last = sightings.at(-1)?.footprint;
  const isNew = !isDeepStrictEqual(last, footprint) && (footprint.isFinal || last?.code !== footprint.code);
  const [afterComment, { lastId: afterReview }] = isNew
    ? await Promise.all([
        thread.lastId(),
        visit.pull.errand ? visit.reviews() : reviewsOf(repo, remote.number),
      ])
    : [0, { lastId: 0 }];
  const markdown = markdownOf(visit, assessment, related);
  const seen = {
    head: remote.head,
    sightings: [...sightings, { footprint, afterComment, afterReview }].slice(-MOST_SIGHTINGS),
  };
  if (isNew) await visit.remember({ perhapsSeen: { seen, digest: hash('sha256', markdown) } });
  const cardId = await thread.publish('card', markdown, visit.pull.memory.cardId);
  if (isNew || cardId !== visit.pull.memory.cardId)
    await visit.remember({ cardId, ...(isNew && { seen, perhapsSeen: undefined }) });
}

/** People may have read and approved a card whose write seemed to fail. Call this before anything weighs what they said. */
export async function settleCardInDoubt(visit: Visit): Promise<void> {
  const { perhapsSeen } = visit.pull.memory;
  if (!perhapsSeen) return;
  const hasArrived = (await visit.thread.all()).some(
    ({ user, body = '' }) =>
      user?.login === visit.repo.botLogin &&
      hash('sha256', body.slice(0, body.lastIndexOf('\n\n<!--'))) === perhapsSeen.digest,
  );
  await visit.remember({ perhapsSeen: undefined, ...(hasArrived && { seen: perhapsSeen.seen }) });
}

export async function publishCheck(visit: Visit, assessment: Assessment): Promise<void> {
  const { report, job, planJob } = assessment;
  const { repo, pull, remote } = visit;
  const { head, review } = report;
  if (job?.result && (!planJob || planJob.result))
    await visit.audit(planJob?.id ?? job.id, 'facts', null, {
      summary: `code ${report.code}: ${checkTitle(report, undefined)}`,
      run: job.runUrl,
      report,
    });
  // A check run belongs to a commit, so it passes only if every pull request of that commit does.
  const sharers = await visit.app.store.pullRequests.sharing(pull, head);
  const blocker =
    conclusionOf(report) === 'success' &&
    sharers.find((other) => other.report && conclusionOf(other.report) !== 'success');
  const check: Check = {
    conclusion: blocker ? 'action_required' : conclusionOf(report),
    title: blocker
      ? `#${blocker.number} has the same commit, and does not pass`
      : checkTitle(report, validityOf(assessment)),
    summary: markdownOf(visit, assessment, []),
    detailsUrl: (job?.result && job.runUrl) || (planJob?.result && planJob.runUrl) || remote.url,
  };
  const known = sharers.length === 0 ? pull.memory.check : undefined;
  let run = known?.head === head ? known : await findCheckRun(repo, head);
  if (run?.digest !== digestOf(check)) {
    const mayPass = check.conclusion === 'success' || run?.passes === true;
    await visit.save({ mayPass, memory: { ...visit.pull.memory, check: undefined } });
    run = await writeCheckRun(repo, { id: pull.id, head }, run, check);
  }
  const pass =
    check.conclusion === 'success'
      ? { head, until: review?.validUntil ?? null, grounds: await groundsOf(visit, report) }
      : undefined;
  await visit.save({
    mayPass: pass !== undefined,
    memory: {
      ...visit.pull.memory,
      check: sharers.length === 0 ? run : undefined,
      pass,
      expired: review?.isExpired ? head : undefined,
    },
  });
}
