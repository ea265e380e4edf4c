import * as z from 'zod';

const amount = z.int().min(0);
const maybeAmount = amount.nullable();
const span = z.object({ from: maybeAmount, to: maybeAmount });
const objectName = {
  target: z.string(),
  kind: z.string(),
  namespace: z.string().nullable(),
  name: z.string(),
};

const objectFactSchema = z.object({
  ...objectName,
  action: z.enum(['create', 'update', 'replace', 'delete']),
  dryRun: z.enum(['passed', 'rejected', 'deferred', 'unavailable', 'not-run']),
  /** The server's objection, or why there was no dry-run. */
  note: z.string().nullable(),
  /** Removed from Git, but left running because the controller does not prune it. */
  stays: z.boolean(),
  /** It only hands values to a rendering, whose objects are listed too. */
  carrier: z.boolean(),
  /** What the changed fields amount to, however many of them are listed. */
  aspects: z.array(z.enum(['replicas', 'image', 'other'])),
  /** Git's values, redacted and clipped; null where the field is absent. */
  fields: z.array(z.object({ path: z.string(), from: z.string().nullable(), to: z.string().nullable() })),
  omittedFields: amount,
});

const workloadFactSchema = z.object({
  ...objectName,
  replicas: span,
  revision: span,
  pods: z.object({ replaced: maybeAmount, added: maybeAmount, removed: maybeAmount }),
  minAvailable: maybeAmount,
  /** Whether the number of pods is a field that an intent can set. */
  scalable: z.boolean(),
  templateChanges: z.boolean(),
  /** Whether the change puts a new count into Git. */
  setsReplicas: z.boolean(),
  autoscaler: z.object({ kind: z.string(), name: z.string(), min: amount, max: amount }).nullable(),
  /** Set when the template is that of an earlier revision: the number it gets, and the one before the current. */
  rollback: z.object({ becomes: amount, previous: amount }).nullable(),
  images: z.array(
    z.object({ container: z.string(), from: z.string().nullable(), to: z.string().nullable() }),
  ),
});

const targetFactSchema = z.object({
  name: z.string(),
  environment: z.string().nullable(),
  /** Null where Proviso does not know which controller applies the target. */
  appliedBy: z
    .object({
      kind: z.enum(['Application', 'Kustomization', 'HelmRelease']),
      name: z.string(),
      automatic: z.boolean(),
    })
    .nullable(),
});

const gapSchema = z.object({ subject: z.string(), reason: z.string() });

export const factsSchema = z.object({
  /** What was consulted: Git alone, also the live objects, or also a dry-run. */
  basis: z.enum(['git', 'live', 'dry-run']),
  measuredAt: z.iso.datetime(),
  files: z.array(z.string()),
  targets: z.array(targetFactSchema),
  objects: z.array(objectFactSchema),
  workloads: z.array(workloadFactSchema),
  affectedPods: maybeAmount,
  terraform: z.array(z.never()),
  scope: z.object({
    namespaces: z.array(z.string()),
    environments: z.array(z.string()),
    crossNamespace: z.boolean(),
    production: z.boolean(),
  }),
  undo: z.object({ kind: z.enum(['reversible', 'disruptive', 'irreversible']).nullable() }),
  dependents: z.array(z.never()),
  timing: z.null(),
  cost: z.object({ monthlyDelta: z.number().nullable(), unpriced: z.array(z.string()) }),
  /** What cannot be known. */
  unknown: z.array(gapSchema),
  /** What was tried, and failed. */
  unavailable: z.array(gapSchema.extend({ remedy: z.string() })),
});

export type Facts = z.infer<typeof factsSchema>;
export type Basis = Facts['basis'];
export type ObjectFact = z.infer<typeof objectFactSchema>;
export type WorkloadFact = z.infer<typeof workloadFactSchema>;
export type TargetFact = z.infer<typeof targetFactSchema>;
export type Gap = z.infer<typeof gapSchema>;
export type Failure = Facts['unavailable'][number];

export function podsAffected({ pods }: WorkloadFact): number {
  return (pods.replaced ?? 0) + (pods.added ?? 0) + (pods.removed ?? 0);
}
