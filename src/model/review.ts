import * as z from 'zod';
import { levelSchema } from './verdict.ts';

/** The size of what a card showed: what an approval of that card is an approval of. */
const approvedScopeSchema = z.object({
  code: z.string(),
  /** Whether a dry-run stood behind it. */
  isFinal: z.boolean(),
  level: levelSchema,
  /** Each object with its action, and each unknown. */
  items: z.array(z.string()),
  rules: z.array(z.string()),
  pods: z.array(z.object({ workload: z.string(), count: z.int(), autoscalerMax: z.int().nullable() })),
  cost: z.number(),
});
export type ApprovedScope = z.infer<typeof approvedScopeSchema>;

/** A footprint that was on the card. GitHub's ids only grow, so they tell what was said after it, with no clock. */
export const cardRevisionSchema = z.object({
  footprint: approvedScopeSchema,
  afterComment: z.number(),
  afterReview: z.number(),
});
export type CardRevision = z.infer<typeof cardRevisionSchema>;

/** What a person decided, about which head and which card. */
export const reviewDecisionSchema = z.object({
  kind: z.enum(['approve', 'override', 'reject', 'plan']),
  login: z.string(),
  head: z.string(),
  footprint: approvedScopeSchema.nullable(),
  reason: z.string().nullable(),
  /** Where it was said by a command. */
  commentId: z.number().optional(),
  /** The base commit of the card at the time. */
  base: z.string().optional(),
});
export type ReviewDecision = z.infer<typeof reviewDecisionSchema>;

/** How the review of a pull request stands. */
export const reviewSchema = z.object({
  /** Approvals that are still missing. */
  needed: z.int(),
  /** Who may give them, in words. */
  from: z.string(),
  approvedBy: z.array(z.string()),
  overrides: z.array(z.object({ login: z.string(), rules: z.array(z.string()), reason: z.string() })),
  /** Approvals and overrides that do not count, each with why. */
  void: z.array(z.object({ login: z.string(), why: z.string() })),
  /** Whether an approver, or an admin, could override what refuses it. */
  overridableBy: z.enum(['approver', 'admin']).nullable(),
  /** The affected pods on an earlier card for this head, where they were not what they are now. */
  podsBefore: z.int().nullable(),
  /** A fork's change, or new Terraform code, is not run until an approver says so. */
  waitsForPlan: z.boolean(),
  /** When the facts of a passing verdict expire, or did. */
  validUntil: z.iso.datetime().nullable(),
  isExpired: z.boolean(),
  /** How the base branch's rules let the check be skipped or the app merge. Absent where they do not. */
  branchGaps: z.array(z.string()).optional(),
});
export type Review = z.infer<typeof reviewSchema>;
