/** One ruleset that covers a branch, or the branch's classic protection. */
export interface RuleSource {
  name: string;
  /** Only its required checks could be read. */
  isPartial: boolean;
  /** Null where GitHub does not say. */
  appMayBypass: boolean | null;
  /** For each time that it requires Proviso's check: the app that must set it, or null for anyone. */
  checkSources: (number | null)[];
  /** Only those on a list may move the branch. */
  restrictsUpdates: boolean;
  approvals: number;
  lastPushNeedsApproval: boolean;
  requiresSignatures: boolean;
}

/** All of them hold at once. */
export type BranchRules = RuleSource[];
