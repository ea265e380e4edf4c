/** How a proposal has ended, or where it stands. A `merged` one has no outcome, or none yet. */
export const ENDINGS = ['applied', 'failed', 'merged', 'closed', 'open'] as const;
export type Ending = (typeof ENDINGS)[number];

/** What the audit log says of a period. */
export interface Activity {
  since: string;
  /** The proposals that were made in it, and the intents that were `refused` without one. A revert counts for its person. */
  agents: ({ agent: string; proposed: number; refused: number } & Record<Ending, number>)[];
  /** From each of those proposals to its merge. Null where none was merged. */
  secondsToMerge: { median: number; p90: number; longest: number } | null;
  /** Anyone's merges, by how the check stood. */
  merges: Record<'passed' | 'expired' | 'bypassed', number>;
  overrides: { rule: string; count: number; by: string[] }[];
  /** Of anyone's merges that were applied and healthy. */
  predictions: Record<'held' | 'missed' | 'unknown', number> & { misses: string[] };
  metrics: Record<'recovered' | 'notRecovered' | 'unaffected' | 'unknown', number>;
}
