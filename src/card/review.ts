import { totalPods } from '../model/facts.ts';
import type { Report } from '../model/report.ts';
import { count, describeTime, listed, quoted } from '../util/words.ts';

/** What a reader must see before anything else: that the card is not the one that they read before. */
export function reviewAlerts({ review, facts }: Report): string[] {
  if (!review) return [];
  return [
    ...(review.podsBefore === null
      ? []
      : [`Changed: was ${count(review.podsBefore, 'pod')}, now ${totalPods(facts.workloads)}.`]),
    ...(review.isExpired && review.validUntil
      ? [`These facts expired at ${describeTime(review.validUntil)}.`]
      : []),
  ];
}

/** Who is still needed, the command to paste, and who has decided. An issue or a merged pull request takes no reviews. */
export function reviewLines(report: Report, { takesReviews = true } = {}): string[] {
  const { review, code, verdict, facts } = report;
  if (!review) return [];
  const { needed, from, approvedBy, overridableBy, waitsForPlan, isExpired } = review;
  const isAsking = needed > 0 && verdict.decision !== 'refuse';
  const how = verdict.provisional
    ? 'once the dry-run is in'
    : `${takesReviews ? 'approve by a review, or ' : ''}comment \`/proviso approve ${code}\``;
  return [
    ...(waitsForPlan
      ? [
          `It ${facts.terraform.some(({ runsCode }) => runsCode.length > 0) ? 'changes code that a plan would run' : 'comes from a fork'}. To let CI run it, ${from} comments \`/proviso plan ${code}\``,
        ]
      : []),
    ...(isAsking
      ? [`Needs ${count(needed, approvedBy.length > 0 ? 'more approval' : 'approval')} from ${from}: ${how}`]
      : []),
    ...(overridableBy && !verdict.provisional
      ? [
          `${overridableBy === 'admin' ? 'An admin' : 'An approver'} can override it: \`/proviso override ${code} REASON\``,
        ]
      : []),
    ...(isExpired ? ['To measure again, comment `/proviso recheck`'] : []),
    ...decisionLines(report),
  ];
}

/** The approvals and overrides that were given, and those that no longer count. */
export function decisionLines({ review }: Report): string[] {
  if (!review) return [];
  const { approvedBy, overrides } = review;
  return [
    ...(approvedBy.length > 0 ? [`Approved by ${listed(approvedBy.map(quoted))}.`] : []),
    ...overrides.map(
      ({ login, rules, reason }) => `${quoted(login)} overrode ${listed(rules.map(quoted))}: ${reason}`,
    ),
    ...review.void.map(({ login, why }) => `The approval of ${quoted(login)} is void: ${why}.`),
  ];
}
