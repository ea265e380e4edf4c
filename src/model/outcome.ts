import * as z from 'zod';

const amount = z.int().min(0).nullable();

const place = { target: z.string(), kind: z.string(), namespace: z.string().nullable(), name: z.string() };
/** What a workload's pods are counted from: how many it had, at the last moment known to be before the change. */
const start = z.object({ pods: amount, at: z.iso.datetime() });

/** What was predicted for a merged change: all that following it needs. */
export const predictionSchema = z.object({
  commit: z.string().regex(/^[\da-f]{40,64}$/),
  mergedAt: z.iso.datetime(),
  targets: z.array(z.object({ name: z.string(), release: z.string().nullable() })),
  workloads: z.array(
    z.object({
      ...place,
      from: amount,
      to: amount,
      affected: amount,
      heldBack: z.int(),
      replaced: amount,
      images: z.array(z.string()),
      templateChanges: z.boolean(),
      /** The revision that the change moves it on from, where the cluster was read and a new one is due. */
      leavesRevision: amount,
      isAutoscaled: z.boolean(),
      isDeleted: z.boolean(),
      start,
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
  workloads: z.array(z.object({ ...place, predicted: amount, observed: amount, start })),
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
