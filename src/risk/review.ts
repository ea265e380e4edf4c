import type { Policy } from '../model/policy.ts';
import type { ReviewDecision, ApprovedScope, Review } from '../model/review.ts';
import type { Level, Reason, Verdict } from '../model/verdict.ts';
import { distinct, listed, quoted } from '../util/words.ts';
import { growthOf } from './approved-scope.ts';
import { decisionOf, isLimit } from './judge.ts';
import type { Actor } from './rule.ts';

/** A person's rights just now, and their part in the change. */
export interface ReviewerRights {
  isApprover: boolean;
  isAdmin: boolean;
  /** They wrote, revised or pushed it. */
  isParty: boolean;
}

export interface ReviewInput {
  head: string;
  footprint: ApprovedScope;
  actor: Actor;
  approvals: Policy['approvals'];
  consents: readonly (ReviewDecision & ReviewerRights)[];
}

export type Reviewed = Pick<
  Review,
  'needed' | 'from' | 'approvedBy' | 'overrides' | 'void' | 'overridableBy'
>;

/** The verdict once people have had their say. What they agreed to counts only while the change is no larger. */
export function applyReview(
  verdict: Verdict,
  reviewInput: ReviewInput,
): { verdict: Verdict; review: Reviewed } {
  const { head, footprint, actor, approvals, consents } = reviewInput;
  const mayOverrideAll = ({ isAdmin }: ReviewerRights): boolean => isAdmin && actor.kind === 'contributor';
  const overriddenBy = (reviewDecision: ReviewDecision & ReviewerRights): string[] =>
    reviewDecision.kind === 'override'
      ? (reviewDecision.footprint?.rules.filter((rule) => mayOverrideAll(reviewDecision) || isLimit(rule)) ??
        [])
      : [];
  const objectionTo = (reviewDecision: ReviewDecision & ReviewerRights): string | undefined => {
    const isRepair = reviewDecision.kind === 'override' && mayOverrideAll(reviewDecision);
    if (!reviewDecision.isApprover && !isRepair) return 'they are not an approver';
    if (reviewDecision.isParty && !approvals.allowSelfApproval && !isRepair)
      return 'they wrote, revised or pushed the change';
    if (reviewDecision.head !== head) return 'the branch was pushed to since';
    if (!reviewDecision.footprint?.isFinal) return 'it came before the facts were on the card';
    return growthOf(reviewDecision.footprint, footprint, consents.flatMap(overriddenBy));
  };
  const weighed = consents
    .filter(({ kind }) => kind === 'approve' || kind === 'override')
    .map((reviewDecision) => ({ ...reviewDecision, why: objectionTo(reviewDecision) }));
  const standing = weighed.filter(({ why }) => why === undefined);
  const approvedBy = distinct(standing.filter(({ kind }) => kind === 'approve').map(({ login }) => login));
  const overrides = standing
    .map((reviewDecision) => ({
      login: reviewDecision.login,
      rules: overriddenBy(reviewDecision),
      reason: reviewDecision.reason ?? '',
    }))
    .filter(({ rules }) => rules.length > 0);

  const isOverridden = ({ rule }: Reason): boolean => overrides.some(({ rules }) => rules.includes(rule));
  const asks = verdict.reasons.some((reason) => reason.effect === 'ask' && !isOverridden(reason));
  const needed = asks ? Math.max(0, approvalsFor(verdict.level, approvals) - approvedBy.length) : 0;
  const settled = verdict.reasons.flatMap((reason): Reason[] => {
    if (!isOverridden(reason) && (reason.effect !== 'ask' || needed > 0)) return [reason];
    return reason.rule === 'approval-required' ? [] : [{ ...reason, effect: 'warn' }];
  });
  const reasons = [...rejections(reviewInput), ...settled];
  const refusing = settled.filter(({ effect }) => effect === 'refuse');
  const byAdmin = actor.kind === 'contributor' ? 'admin' : null;
  const lapsed = weighed.flatMap(({ login, kind, why }) =>
    why && !standing.some((one) => one.login === login && one.kind === kind)
      ? [[login, { login, why }] as const]
      : [],
  );
  return {
    verdict: { ...verdict, decision: decisionOf(reasons), reasons },
    review: {
      needed,
      from: describeApprovers(approvals),
      approvedBy,
      overrides,
      void: [...new Map(lapsed).values()],
      overridableBy:
        refusing.length === 0 ? null : refusing.every(({ rule }) => isLimit(rule)) ? 'approver' : byAdmin,
    },
  };
}

export function approvalsFor(level: Level, { allowSelfApproval }: Policy['approvals']): number {
  return level === 'L4' && !allowSelfApproval ? 2 : 1;
}

/** A rejection stands until the next push, or until the same person approves. */
function rejections({ consents, head }: ReviewInput): Reason[] {
  const latest = new Map(
    consents
      .filter(({ kind }) => kind === 'reject' || kind === 'approve')
      .map((reviewDecision) => [reviewDecision.login, reviewDecision]),
  );
  return [...latest.values()]
    .filter(
      (reviewDecision) =>
        reviewDecision.kind === 'reject' && reviewDecision.head === head && reviewDecision.isApprover,
    )
    .map(({ login, reason }) => ({
      rule: 'rejected',
      effect: 'refuse',
      message: `${quoted(login)} rejected it: ${reason}`,
      remedy: 'Change it, or have them comment `/proviso approve CODE` after all.',
    }));
}

export function describeApprovers({ users, teams }: Policy['approvals']): string {
  const named = [...users.map(quoted), ...teams.map((team) => `team ${quoted(team)}`)];
  return named.length === 0 ? 'someone with write access' : listed(named, 8, 'or');
}
