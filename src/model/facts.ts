import * as z from 'zod';
import { resolvedRefSchema } from './remote.ts';
import { workspaceFactSchema } from './terraform.ts';
import { unknownCodeSchema } from './unknown.ts';

const amount = z.int().min(0);
const maybeAmount = amount.nullable();
const maybeText = z.string().nullable();
const span = z.object({ from: maybeAmount, to: maybeAmount });
const objectRef = { kind: z.string(), namespace: maybeText, name: z.string() };

/** What sort of thing a change is. Policy gives each its level. */
const aspectSchema = z.enum([
  'metadata',
  'scale',
  'image',
  'workload',
  'config',
  'network',
  'access',
  'privilege',
  'deletion',
  'other',
  'data',
  'database',
]);

const objectFactSchema = z.object({
  target: z.string(),
  ...objectRef,
  action: z.enum(['create', 'update', 'replace', 'delete']),
  dryRun: z.enum(['passed', 'rejected', 'deferred', 'unavailable', 'not-run']),
  /** The server's objection, or why there was no dry-run. */
  note: maybeText,
  /** What admission said without refusing. */
  warnings: z.array(z.string()),
  /** Removed from Git, but left running because the controller does not prune it. */
  stays: z.boolean(),
  /** It only hands values to a rendering, whose objects are listed too. */
  carrier: z.boolean(),
  /** A generated object that goes only because its content, and so its name, changes. */
  superseded: z.boolean(),
  /** What the changed fields amount to, however many of them are listed. */
  aspects: z.array(aspectSchema),
  /** Git's values, redacted and clipped; null where the field is absent. */
  fields: z.array(z.object({ path: z.string(), from: maybeText, to: maybeText })),
  omittedFields: amount,
  /** For a Namespace, CRD, Application or Kustomization that is deleted: what goes with it. */
  takesAlong: z.array(z.object({ kind: z.string(), count: amount })),
});

const workloadFactSchema = z.object({
  target: z.string(),
  ...objectRef,
  /** Why its pods move: its own manifest changes, or something else in the change moves them. */
  cause: z.enum(['change', 'drift', 'autoscaler', 'reloader', 'cascade']),
  replicas: span,
  revision: span,
  pods: z.object({ replaced: maybeAmount, added: maybeAmount, removed: maybeAmount }),
  minAvailable: maybeAmount,
  /** Pods that keep the old template for now: it is paused, has a partition, or updates on delete. */
  heldBack: amount,
  /** Whether the number of pods is a field that an intent can set. */
  scalable: z.boolean(),
  templateChanges: z.boolean(),
  /** Whether the change puts a new count into Git. */
  setsReplicas: z.boolean(),
  autoscaler: z.object({ kind: z.string(), name: z.string(), min: amount, max: amount }).nullable(),
  /** Set when the template is that of an earlier revision: the number it gets, and the one before the current. */
  rollback: z.object({ becomes: amount, previous: amount }).nullable(),
  /** `digest` is what the registry says that `to` is, for the registries that are asked. */
  images: z.array(z.object({ container: z.string(), from: maybeText, to: maybeText, digest: maybeText })),
  /** Whether a pod of the new template would be let in, quotas included. */
  admission: z.enum(['passed', 'rejected', 'deferred', 'not-run']),
  /** The most replicas that its namespace's quotas have room for, where any applies. */
  quotaRoom: maybeAmount,
  /** USD a month for one pod of the new template. */
  podCost: z.number().nullable(),
});

const targetFactSchema = z.object({
  name: z.string(),
  environment: maybeText,
  /** Null where Proviso does not know which controller applies the target. */
  appliedBy: z
    .object({
      kind: z.enum(['Application', 'Kustomization', 'HelmRelease']),
      name: z.string(),
      automatic: z.boolean(),
    })
    .nullable(),
});

const dependentSchema = z.object({
  ...objectRef,
  /** The changed object that it depends on. */
  of: z.object(objectRef),
  relation: z.enum(['selects', 'routes', 'scales', 'protects', 'restricts', 'reads']),
  hosts: z.array(z.string()),
  /** For a reader: how it comes to restart, or null if it keeps the old value. */
  restartedBy: z.enum(['name-hash', 'checksum', 'reloader', 'rollout']).nullable(),
  /** A Service that had pods and is left with none, or a route whose Service goes. */
  stranded: z.boolean(),
});

/** A field where the cluster differs from the base. Live values are given for counts and images alone. */
const driftSchema = z.object({
  ...objectRef,
  path: z.string(),
  git: maybeText,
  live: maybeText,
  overwritten: z.boolean(),
});

const causeSchema = z.object({ subject: z.string(), reason: z.string() });
const gapSchema = causeSchema.extend({ code: unknownCodeSchema.default('unspecified') });

const timingSchema = z.object({
  /** Workloads whose last rollout has not finished. */
  rolloutsUnderWay: z.array(z.object(objectRef)),
  /** The names of the calendar's entries that hold at this time. */
  freezes: z.array(z.string()),
  peaks: z.array(z.string()),
  /** Null where the calendar has no allowed windows for these environments. */
  inWindow: z.boolean().nullable(),
  /** When those three next change. */
  until: z.iso.datetime().nullable(),
  /** Where the calendar says not now: when no freeze holds and a window is open, and when no peak holds either. */
  opensAt: z.iso.datetime().nullable(),
  calmAt: z.iso.datetime().nullable(),
});

export const factsSchema = z.object({
  /** What was consulted: Git alone, also the live objects, or also a dry-run. */
  basis: z.enum(['git', 'live', 'dry-run']),
  measuredAt: z.iso.datetime(),
  files: z.array(z.string()),
  /** What was read by a name that can move. These facts hold only while each stands for the same. */
  refs: z.array(resolvedRefSchema).default([]),
  /** What changes in the files of targets that cannot be rendered: redacted lines, each marked `+`, `-` or with a space. */
  sourceDiffs: z
    .array(z.object({ path: z.string(), lines: z.array(z.string()), omittedLines: amount }))
    .default([]),
  targets: z.array(targetFactSchema),
  objects: z.array(objectFactSchema),
  workloads: z.array(workloadFactSchema),
  affectedPods: maybeAmount,
  drift: z.array(driftSchema),
  /** Why pods would not start, although the server accepts their workload. */
  obstacles: z.array(
    z.object({
      ...objectRef,
      type: z.enum(['quota', 'admission', 'reference', 'image']),
      reason: z.string(),
    }),
  ),
  terraform: z.array(workspaceFactSchema),
  scope: z.object({
    namespaces: z.array(z.string()),
    environments: z.array(z.string()),
    crossNamespace: z.boolean(),
    production: z.boolean(),
  }),
  undo: z.object({
    kind: z.enum(['reversible', 'disruptive', 'irreversible']).nullable(),
    losses: z.array(z.string()),
    /** Pods that reverting would affect. */
    pods: maybeAmount,
    lastRolloutSeconds: maybeAmount,
  }),
  dependents: z.array(dependentSchema),
  timing: timingSchema,
  /** `monthlyDelta` covers what could be priced, in USD. */
  cost: z.object({ monthlyDelta: z.number().nullable(), unpriced: z.array(z.string()) }),
  /** What cannot be known. */
  unknown: z.array(gapSchema),
  /** What was tried, and failed. */
  unavailable: z.array(causeSchema.extend({ remedy: z.string() })),
});

export type Facts = z.infer<typeof factsSchema>;
export type Basis = Facts['basis'];
export type Aspect = z.infer<typeof aspectSchema>;
export type ObjectFact = z.infer<typeof objectFactSchema>;
export type WorkloadFact = z.infer<typeof workloadFactSchema>;
export type TargetFact = z.infer<typeof targetFactSchema>;
export type Dependent = z.infer<typeof dependentSchema>;
export type Drift = z.infer<typeof driftSchema>;
export type Obstacle = Facts['obstacles'][number];
export type SourceDiff = Facts['sourceDiffs'][number];
export type Gap = z.infer<typeof gapSchema>;
export type Failure = Facts['unavailable'][number];

export function podsAffected({ pods }: Pick<WorkloadFact, 'pods'>): number {
  return (pods.replaced ?? 0) + (pods.added ?? 0) + (pods.removed ?? 0);
}

export function totalPods(workloads: readonly WorkloadFact[]): number {
  return workloads.reduce((total, workload) => total + podsAffected(workload), 0);
}

/** Objects that leave the cluster or are made anew, those that take data with them first. */
export function destroyed({ objects }: Pick<Facts, 'objects'>): ObjectFact[] {
  const gone = objects.filter(
    ({ action, stays, superseded }) => (action === 'delete' || action === 'replace') && !stays && !superseded,
  );
  return gone.toSorted((a, b) => Number(b.aspects.includes('data')) - Number(a.aspects.includes('data')));
}

export function isProduction(environment: string | null | undefined): boolean {
  return /(?<!\b(?:non|pre)-?)\b(?:prod|production|prd)\b/i.test(environment?.replaceAll('_', '-') ?? '');
}

export function environmentsOf({
  targets,
  terraform,
}: Pick<Facts, 'targets' | 'terraform'>): (string | null)[] {
  return [...targets, ...terraform].map(({ environment }) => environment);
}
