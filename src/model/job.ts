import * as z from 'zod';
import { factsSchema } from './facts.ts';

const sha = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/);

export const jobKindSchema = z.enum(['check']);

export const jobSubjectSchema = z.object({
  base: sha,
  head: sha,
  /** How the repository is known to its controllers, so that the job finds the targets that the app found. */
  origin: z.object({ urls: z.array(z.string()), defaultBranches: z.array(z.string()) }),
  /** How many rechecks had been asked for when the job was made. */
  recheck: z.int(),
});
export type JobSubject = z.infer<typeof jobSubjectSchema>;

/** What a CI run learns when it claims its job. The dispatch itself carries only the id and the kind. */
export const claimSchema = z.object({
  id: z.string(),
  kind: jobKindSchema,
  subject: jobSubjectSchema,
  runId: z.number(),
  deadline: z.iso.datetime(),
});
export type Claim = z.infer<typeof claimSchema>;

/** Facts or a failure, and never a verdict. */
export const jobResultSchema = z.discriminatedUnion('outcome', [
  z.strictObject({ outcome: z.literal('measured'), base: sha, head: sha, facts: factsSchema }),
  z.strictObject({ outcome: z.literal('failed'), reason: z.string().max(2000) }),
]);
export type JobResult = z.infer<typeof jobResultSchema>;
