/** What GitHub's documents do not settle. A test may give either answer at any time, and the conformance run asks GitHub. */
export interface Answers {
  /** A bypass for the role Write also covers an App that may write contents. */
  writeRoleCoversApps: boolean;
  /** The activity API lists the branches of a merge queue. */
  listsQueueBranches: boolean;
  /** A pending check run blocks a merge, although an older run of that name says success. */
  pendingRunBlocks: boolean;
  /** A merge by the queue has the queue's bot as its actor, and not the person who queued it. */
  queueMergesAsBot: boolean;
  /** An App may move a ref past a change to a workflow that the default branch already has. */
  allowsKnownWorkflows: boolean;
  /** A reaction changes a comment's `updated_at`. */
  reactionUpdatesComment: boolean;
  /** The manifest's form is taken with `Origin: null`. */
  takesNullOrigin: boolean;
  /** `workflow_ref` is accepted in `include_claim_keys`. */
  takesWorkflowRefClaim: boolean;
}

/** Each is the answer that is harder on Proviso, except where it would change what most tests see. */
export const DEFAULT_ANSWERS: Answers = {
  writeRoleCoversApps: false,
  listsQueueBranches: false,
  pendingRunBlocks: false,
  queueMergesAsBot: true,
  allowsKnownWorkflows: true,
  reactionUpdatesComment: false,
  takesNullOrigin: false,
  takesWorkflowRefClaim: false,
};
