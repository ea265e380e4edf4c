import type { Policy } from '../model/policy.ts';
import type { Consent, Footprint, Review } from '../model/review.ts';
import type { Level, Reason, Verdict } from '../model/verdict.ts';
import { distinct, listed, quoted } from '../util/words.ts';
import { growthOf } from './approved-scope.ts';
import { decisionOf, isLimit } from './judge.ts';
import type { Actor } from './rule.ts';

/** A person's rights just now, and their part in the change. */
export interface Standing {
  isApprover: boolean;
  isAdmin: boolean;
  /** They wrote, revised or pushed it. */
  isParty: boolean;
}

export interface Hearing {
  head: string;
  footprint: Footprint;
  actor: Actor;
  approvals: Policy['approvals'];
  consents: readonly (Consent & Standing)[];
}

export type Reviewed = Pick<
  Review,
  'needed' | 'from' | 'approvedBy' | 'overrides' | 'void' | 'overridableBy'
>;

/** The verdict once people have had their say. What they agreed to counts only while the change is no larger. */
export function applyReview(verdict: Verdict, hearing: Hearing): { verdict: Verdict; review: Reviewed } {
  const { head, footprint, actor, approvals, consents } = hearing;
  const mayOverrideAll = ({ isAdmin }: Standing): boolean => isAdmin && actor.kind === 'contributor';
  const overriddenBy = (consent: Consent & Standing): string[] =>
    consent.kind === 'override'
      ? (consent.footprint?.rules.filter((rule) => mayOverrideAll(consent) || isLimit(rule)) ?? [])
      : [];
  const objectionTo = (consent: Consent & Standing): string | undefined => {
    const isRepair = consent.kind === 'override' && mayOverrideAll(consent);
    if (!consent.isApprover && !isRepair) return 'they are not an approver';
    if (consent.isParty && !approvals.allowSelfApproval && !isRepair)
      return 'they wrote, revised or pushed the change';
    if (consent.head !== head) return 'the branch was pushed to since';
    if (!consent.footprint?.isFinal) return 'it came before the facts were on the card';
    return growthOf(consent.footprint, footprint, consents.flatMap(overriddenBy));
  };
  const weighed = consents
    .filter(({ kind }) => kind === 'approve' || kind === 'override')
    .map((consent) => ({ ...consent, why: objectionTo(consent) }));
  const standing = weighed.filter(({ why }) => why === undefined);
  const approvedBy = distinct(standing.filter(({ kind }) => kind === 'approve').map(({ login }) => login));
  const overrides = standing
    .map((consent) => ({ login: consent.login, rules: overriddenBy(consent), reason: consent.reason ?? '' }))
    .filter(({ rules }) => rules.length > 0);

  const isOverridden = ({ rule }: Reason): boolean => overrides.some(({ rules }) => rules.includes(rule));
  const asks = verdict.reasons.some((reason) => reason.effect === 'ask' && !isOverridden(reason));
  const needed = asks ? Math.max(0, approvalsFor(verdict.level, approvals) - approvedBy.length) : 0;
  const settled = verdict.reasons.flatMap((reason): Reason[] => {
    if (!isOverridden(reason) && (reason.effect !== 'ask' || needed > 0)) return [reason];
    return reason.rule === 'approval-required' ? [] : [{ ...reason, effect: 'warn' }];
  });
  const reasons = [...rejections(hearing), ...settled];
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
function rejections({ consents, head }: Hearing): Reason[] {
  const latest = new Map(
    consents
      .filter(({ kind }) => kind === 'reject' || kind === 'approve')
      .map((consent) => [consent.login, consent]),
  );
  return [...latest.values()]
    .filter((consent) => consent.kind === 'reject' && consent.head === head && consent.isApprover)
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
