import * as z from 'zod';

const amount = z.int().min(0).nullable();

/** What was predicted for a merged change: all that following it needs. */
export const predictionSchema = z.object({
  commit: z.string().regex(/^[\da-f]{40,64}$/),
  mergedAt: z.iso.datetime(),
  targets: z.array(z.object({ name: z.string(), release: z.string().nullable() })),
  workloads: z.array(
    z.object({
      target: z.string(),
      kind: z.string(),
      namespace: z.string().nullable(),
      name: z.string(),
      from: amount,
      to: amount,
      affected: amount,
      heldBack: z.int(),
      images: z.array(z.string()),
    }),
  ),
});
export type Prediction = z.infer<typeof predictionSchema>;
export type PredictedWorkload = Prediction['workloads'][number];

/** One look at the cluster after a merge. */
export const progressSchema = z.object({
  state: z.enum(['not-applied', 'rolling-out', 'healthy', 'failed', 'unavailable']),
  /** What it waits for, or why it failed. */
  causes: z.array(z.string()),
  /** When the controller applied it, where the controller says. */
  appliedAt: z.iso.datetime().nullable(),
  workloads: z.array(
    z.object({ namespace: z.string().nullable(), name: z.string(), predicted: amount, observed: amount }),
  ),
});
export type Progress = z.infer<typeof progressSchema>;

export const outcomeSchema = z.object({
  prediction: predictionSchema,
  mergedBy: z.string().nullable(),
  /** How the merge stood to the check. */
  check: z.enum(['passed', 'expired', 'bypassed']),
  progress: progressSchema.nullable(),
  /** When Proviso first saw it applied. */
  seenAppliedAt: z.iso.datetime().nullable(),
  isLate: z.boolean(),
  /** Whether time has run out for what `progress` waits for. */
  isOverdue: z.boolean(),
  isFinished: z.boolean(),
});
export type Outcome = z.infer<typeof outcomeSchema>;
