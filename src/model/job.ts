import * as z from 'zod';
import { factsSchema } from './facts.ts';
import { predictionSchema, progressSchema } from './outcome.ts';

const sha = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/);

const common = {
  /** The commit of the default branch whose configuration holds. */
  configuredBy: sha,
  /** How the repository is known to its controllers, so that the job finds the targets that the app found. */
  origin: z.object({ urls: z.array(z.string()), defaultBranches: z.array(z.string()) }),
};

export const jobSubjectSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('check'),
    ...common,
    base: sha,
    head: sha,
    /** How many rechecks had been asked for when the job was made, and the last approving review. */
    rechecks: z.int(),
    lastReview: z.number(),
  }),
  z.object({ kind: z.literal('observe'), ...common, prediction: predictionSchema, watchSeconds: z.number() }),
]);
export type JobSubject = z.infer<typeof jobSubjectSchema>;
export type CheckSubject = Extract<JobSubject, { kind: 'check' }>;

/** What a CI run learns when it claims its job. The dispatch itself carries only the id and the kind. */
export const claimSchema = z.object({
  id: z.string(),
  kind: z.string(),
  subject: jobSubjectSchema,
  runId: z.number(),
  deadline: z.iso.datetime(),
});
export type Claim = z.infer<typeof claimSchema>;

/** Facts or a failure, and never a verdict. */
export const jobResultSchema = z.discriminatedUnion('outcome', [
  z.strictObject({ outcome: z.literal('measured'), base: sha, head: sha, facts: factsSchema }),
  z.strictObject({ outcome: z.literal('observed'), progress: progressSchema }),
  z.strictObject({ outcome: z.literal('failed'), reason: z.string().max(2000) }),
]);
export type JobResult = z.infer<typeof jobResultSchema>;
