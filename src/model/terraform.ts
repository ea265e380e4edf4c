import * as z from 'zod';
import { durationSeconds, folder, name, names } from './config-parts.ts';
import { levelSchema } from './verdict.ts';

export const workspaceSchema = z.strictObject({
  name,
  path: folder,
  varFiles: names,
  backendConfig: names,
  environment: name.optional(),
  tool: z.enum(['terraform', 'tofu']).default('terraform'),
  appliedBy: z.enum(['other', 'proviso']).default('other'),
  timeout: durationSeconds.prefault('20m'),
  infracost: z.boolean().default(false),
});
export type Workspace = z.output<typeof workspaceSchema>;

/** The configuration's `terraform` key: what it adds to the table of resource types, and its prices. */
export const terraformSettingsSchema = z.strictObject({});
export type TerraformSettings = z.output<typeof terraformSettingsSchema>;

const resourceSchema = z.object({
  address: z.string(),
  type: z.string(),
  action: z.enum(['create', 'update', 'replace', 'delete', 'forget', 'import', 'move', 'unknown']),
  level: levelSchema,
});

/** What one plan says. It holds attribute paths, and values only of a few harmless attributes. */
export const planSchema = z.object({
  /** As on Terraform's "Plan:" line. */
  add: z.int().nullable(),
  change: z.int().nullable(),
  destroy: z.int().nullable(),
  /** Addresses. Replaced resources are destroyed too. */
  destroys: z.array(z.string()),
  replaces: z.array(z.string()),
  imports: z.array(z.string()),
  moves: z.array(z.string()),
  forgets: z.array(z.string()),
  resources: z.array(resourceSchema),
  outputs: z.array(z.string()),
  /** Null until there is a plan. */
  level: levelSchema.nullable(),
  /** What gives it that level, each as the end of a sentence that starts with "it". */
  levelCauses: z.array(z.string()),
  undo: z.enum(['reversible', 'disruptive', 'irreversible']).nullable(),
  losses: z.array(z.string()),
  cost: z.object({ monthlyDelta: z.number().nullable(), unpriced: z.array(z.string()) }),
  /** `rejected`: Terraform finds fault with the change. `unavailable`: no whole plan could be had. */
  status: z.enum(['passed', 'rejected', 'unavailable', 'not-run']),
  /** The cause of either. */
  note: z.string().nullable(),
});
export type Plan = z.infer<typeof planSchema>;

export const workspaceFactSchema = z.object({
  workspace: z.string(),
  environment: z.string().nullable(),
  appliedBy: workspaceSchema.shape.appliedBy.unwrap(),
  /** Why planning it could run code that the base does not. */
  runsCode: z.array(z.string()),
  /** Of the changes with their values, keyed by a secret of CI's. */
  digest: z.string().nullable(),
  plannedAt: z.iso.datetime().nullable(),
  ...planSchema.shape,
});
export type WorkspaceFact = z.infer<typeof workspaceFactSchema>;

export function noPlan(status: Exclude<Plan['status'], 'passed'>, note: string | null = null): Plan {
  return {
    add: null,
    change: null,
    destroy: null,
    destroys: [],
    replaces: [],
    imports: [],
    moves: [],
    forgets: [],
    resources: [],
    outputs: [],
    level: null,
    levelCauses: [],
    undo: null,
    losses: [],
    cost: { monthlyDelta: null, unpriced: [] },
    status,
    note,
  };
}
