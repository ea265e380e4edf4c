import type { Report } from './report.ts';
import type { UnknownCode } from './unknown.ts';
import type { Reason, Verdict } from './verdict.ts';

/**
 * How much of a commit's effect its card gives. `whole` leaves nothing unknown. `excused` leaves only what Git alone
 * cannot tell. `nothing` is a commit that changes nothing that is deployed, and `failed` one that got no card.
 */
export type Coverage = 'whole' | 'excused' | 'partial' | 'nothing' | 'failed';

export interface ReplayedCommit {
  sha: string;
  subject: string;
  committedAt: string;
  seconds: number;
  coverage: Coverage;
  /** One of these two is null. */
  report: Report | null;
  error: { code: string; message: string } | null;
}

export interface RuleTally {
  rule: string;
  effect: Reason['effect'];
  /** The ids of the commits. */
  commits: string[];
  example: string;
}

/** One thing that a card does not tell. Beside the unknowns: what failed, and Terraform, which a replay does not plan. */
export interface Cause {
  code: UnknownCode | 'unavailable' | 'not-planned';
  subject: string;
  reason: string;
}

export interface CauseTally {
  code: Cause['code'];
  /** Whether a card counts as whole despite it. */
  excusable: boolean;
  commits: string[];
  examples: string[];
  remedy: string;
  /** YAML to add to the configuration, where that would mend it. */
  configuration: string | null;
}

export interface ReplaySummary {
  commits: number;
  verdicts: Record<Verdict['decision'], number>;
  cards: Record<Coverage, number>;
  rules: RuleTally[];
  unknown: CauseTally[];
}

export interface Replay {
  version: 1;
  repository: string;
  seconds: number;
  /** What limits the reading of the figures, such as a history that is shorter than asked for. */
  notes: string[];
  summary: ReplaySummary;
  /** The newest first. */
  commits: ReplayedCommit[];
}
