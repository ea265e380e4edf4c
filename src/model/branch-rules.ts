/** One ruleset that covers a branch, or the branch's classic protection. */
export interface RuleSource {
  name: string;
  /** Only its required checks could be read. */
  isPartial: boolean;
  /** It stands for all rules of a private repository on the Free plan, which can have none. */
  isBeyondPlan?: true;
  /** Null where GitHub does not say. */
  appMayBypass: boolean | null;
  /** The app's permissions let it edit or delete this source. */
  appMayChange: boolean;
  /** Whether everyone with write access may bypass it. GitHub tells only an admin, and otherwise this is null. */
  writersMayBypass: boolean | null;
  /** For each time that it requires Proviso's check: the app that must set it, or null for anyone. */
  checkSources: (number | null)[];
  /** Only those on a list may move the branch. */
  restrictsUpdates: boolean;
  approvals: number;
  /** Every file needs the approval of one of its two or more code owners, which a push ends. An app cannot be a code owner. */
  needsOwnersApproval: boolean;
  requiresSignatures: boolean;
  /** GitHub tells this only of a ruleset. */
  hasMergeQueue: boolean;
  /** The queue merges a group whose last entry passes, even if an earlier one failed. */
  checksOnlyLastInQueue?: boolean;
}

/** All of them hold at once. */
export type BranchRules = RuleSource[];

/** A way in which a branch's rules fall short. */
export interface Gap {
  problem: string;
  fix: string;
  /** GitHub did not say enough to rule it out. */
  isUncertain?: true;
  /** It is worth knowing, and fails no test. */
  isAdvice?: true;
}
