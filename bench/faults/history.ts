import type { LimitUse } from '../../lab/faults/rate-limits.ts';

/** What a commit deserves under the repository's policy, by construction. */
export type Nature = 'harmless' | 'allowed' | 'needs-approval' | 'refused';

export type Conclusion = 'success' | 'failure' | 'action_required' | 'pending';

/** One accepted proposal, and all that people did to it. Times are milliseconds on the simulated clock. */
export interface Case {
  story: string;
  /** The id that the app answered with. */
  id: string;
  number?: number;
  /** The first has no `sha` until the pull request is open. */
  heads: { at: number; sha: string | undefined; nature: Nature }[];
  approvals: { head: string; at: number; dismissedAt?: number }[];
  /** Commits to the base that change what its facts rest on, each by its place in the base's history. */
  baseMoves: { at: number; place: number }[];
  /** When it was merged or closed. */
  endedAt?: number;
}

export interface CiRun {
  id: number;
  /** Absent where the app never gave the run its job. */
  job?: { at: number; head: string; basePlace: number };
  /** From the moment that it was first sent. */
  report?: { at: number; measuredAt: number; hasPassed: boolean };
  /** When it ended, or fell silent, with no report taken. */
  failedAt?: number;
}

/** A write to a check run, as the stand-in answered it. */
export interface CheckWrite {
  at: number;
  id: number;
  head: string;
  conclusion: Conclusion;
  /** The first line of its summary. */
  verdict: string;
  /** The CI run that it links to. */
  runId: number | undefined;
}

export interface CardWrite {
  at: number;
  number: number;
  verdict: string;
  /** The commit that it names, abbreviated. */
  head: string;
}

/** All that the oracle knows. Nothing in it comes from the app's store, its log or its own verdicts. */
export interface History {
  cases: Case[];
  runs: CiRun[];
  checks: CheckWrite[];
  cards: CardWrite[];
  /** While no replica was up, or the database or GitHub was away. */
  unable: { from: number; to: number }[];
  /** Listed from the stand-in at the end. */
  pulls: { number: number; branch: string; cards: number }[];
  limits: LimitUse;
}

export function emptyHistory(): History {
  return { cases: [], runs: [], checks: [], cards: [], unable: [], pulls: [], limits: {} };
}
