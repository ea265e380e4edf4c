import * as z from 'zod';
import { acceptedSchema } from '../intent/trailer.ts';
import { outcomeSchema } from '../model/outcome.ts';
import { proposalStateSchema } from '../model/proposal.ts';
import { reportSchema } from '../model/report.ts';
import { reviewDecisionSchema, cardRevisionSchema } from '../model/review.ts';
import { errandSchema } from '../model/ticket.ts';

/** An intent, with the commit that the app wrote for it. A person may have pushed others since. */
const proposalSchema = acceptedSchema.extend({ commit: z.string() });
export type StoredProposal = z.infer<typeof proposalSchema>;

/** A merge queue's trial merge of one pull request. */
const mergeGroupSchema = z.object({
  number: z.int(),
  head: z.string(),
  base: z.string(),
  baseBranch: z.string(),
});
export type MergeGroup = z.infer<typeof mergeGroupSchema>;

/** What a pass owes to people, who can take it back or lose their access. */
const approvalBasisSchema = z.object({
  approvers: z.object({ users: z.array(z.string()), teams: z.array(z.string()) }),
  people: z.array(z.object({ login: z.string(), isApprover: z.boolean(), isAdmin: z.boolean() })),
  reviews: z.array(z.number()),
});
export type ApprovalBasis = z.infer<typeof approvalBasisSchema>;

const seenSchema = z.object({ head: z.string(), sightings: z.array(cardRevisionSchema) });

/** What the reconciler keeps from one run to the next. Nothing else writes it. */
const workStatusSchema = z.object({
  cardId: z.number().optional(),
  /** Cleared before a write, so that a write in doubt is looked for. */
  check: z
    .object({
      id: z.number(),
      head: z.string(),
      isCompleted: z.boolean(),
      passes: z.boolean().optional(),
      digest: z.string(),
    })
    .optional(),
  /** The head that the check passes, and until when. */
  pass: z
    .object({ head: z.string(), until: z.iso.datetime().nullable(), grounds: approvalBasisSchema.optional() })
    .optional(),
  /** The head whose pass last ran out. */
  expired: z.string().optional(),
  /** The footprints that the card has shown for one head, in order. */
  seen: seenSchema.optional(),
  /** What `seen` becomes if the write of the card with this digest, which is in doubt, has arrived. */
  perhapsSeen: z.object({ seen: seenSchema, digest: z.string() }).optional(),
  consents: z.array(reviewDecisionSchema).default([]),
  /** Approvals, after the merge, of a plan that differed. */
  planApprovals: z.array(z.object({ login: z.string(), code: z.string() })).default([]),
  hasAskedReviewers: z.boolean().default(false),
  outcomeId: z.number().optional(),
});
export type WorkStatus = z.infer<typeof workStatusSchema>;

export const workItemSchema = z.object({
  id: z.string(),
  repositoryId: z.coerce.number(),
  repository: z.string(),
  branch: z.string(),
  baseBranch: z.string().nullable(),
  number: z.number().nullable(),
  url: z.string().nullable(),
  state: proposalStateSchema,
  proposal: proposalSchema.nullable(),
  mergeGroup: mergeGroupSchema.nullable(),
  errand: errandSchema.nullable(),
  report: reportSchema.nullable(),
  /** The objects that it changes, while it is open. */
  touches: z.array(z.string()),
  memory: workStatusSchema,
  mergedAt: z.date().nullable(),
  outcome: outcomeSchema.nullable(),
  /** Nothing more will happen to it, unless someone acts. */
  isFinished: z.boolean(),
  /** How often a person has asked for a new measurement. */
  rechecks: z.number(),
  withdrawn: z.boolean(),
  /** Whether GitHub may be showing a pass: one was written, is in doubt, or may be older than the store. */
  mayPass: z.boolean(),
  /** How many runs of the reconciler have begun. Only the latest may write. */
  turn: z.number(),
  /** The latest turn that has ended, and how many in a row have failed. */
  attempts: z.number(),
  failures: z.number(),
  createdAt: z.date(),
});
export type WorkItem = z.infer<typeof workItemSchema>;
