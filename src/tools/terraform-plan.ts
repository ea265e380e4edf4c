import * as z from 'zod';
import { requestPlan } from '../app/plan-request/request.ts';
import { workspaceKey } from '../intent/action.ts';
import { planSchema, type WorkspaceFact } from '../model/terraform.ts';
import { hasWorkspaces } from './offers.ts';
import { defineTool } from './tool.ts';

const MOST_ADDRESSES = 100;

const STEP = String.raw`[A-Za-z_][\w-]*(?:\[(?:\d+|"[ !#-[\]-~]*")\])?`;
const address = z
  .string()
  .max(500)
  .regex(new RegExp(`^${STEP}(?:\\.${STEP})+$`), 'must be the address of a resource or a module');

function summaryOf(plan: WorkspaceFact | undefined): string {
  if (!plan) return 'CI is still planning. Call again with this id and the workspace.';
  if (plan.status !== 'passed') return `There is no plan: ${plan.note}`;
  const counts = `Plan: ${plan.add} to add, ${plan.change} to change, ${plan.destroy} to destroy`;
  return `${[counts, ...plan.caveats].join('. ')}.`;
}

export const terraformPlan = defineTool({
  name: 'terraform_plan',
  description:
    'Plans a Terraform workspace at the default branch, and says what would change. The plan can never be applied: use propose_change for that. If the status is `running`, call again with the id.',
  class: 'plan',
  risk: 'medium',
  isOpenTo: hasWorkspaces,
  auditOmits: ['vars'],
  input: z.strictObject({
    workspace: workspaceKey,
    vars: z.record(z.string(), z.json()).default({}).describe('As in `terraform.set_vars`.'),
    varFile: z
      .string()
      .max(253)
      .regex(
        /^(?:\w[\w.-]*\/)*\w[\w.-]*\.tfvars(?:\.json)?$/,
        "must be a .tfvars file within the workspace's folder",
      )
      .optional()
      .describe("A .tfvars file in the workspace's folder. It wins over the usual ones, and `vars` over it."),
    targets: z.array(address).max(20).default([]).describe('Resources or modules to keep the plan to.'),
    id: z
      .string()
      .regex(/^[\da-f]{24}$/, "must be a plan's id")
      .optional()
      .describe('To ask after an earlier call.'),
    waitSeconds: z.int().min(0).max(20).default(15).describe('How long to wait for CI.'),
  }),
  output: z.object({
    id: z.string().nullable(),
    status: z.enum(['running', ...planSchema.shape.status.options]),
    workspace: z.string(),
    commit: z.string(),
    summary: z.string(),
    ...planSchema
      .pick({
        add: true,
        change: true,
        destroy: true,
        destroys: true,
        replaces: true,
        level: true,
        levelCauses: true,
        callouts: true,
        cost: true,
      })
      .partial().shape,
  }),
  async run(request, session) {
    const { id, commit, plan } = await requestPlan(session, request);
    const head = { id, workspace: request.workspace, commit, summary: summaryOf(plan) };
    if (!plan) return { status: 202, body: { ...head, status: 'running' as const } };
    const { status, add, change, destroy, level, levelCauses, callouts, cost } = plan;
    const [destroys, replaces] = [plan.destroys, plan.replaces].map((all) => all.slice(0, MOST_ADDRESSES));
    return {
      status: 200,
      body: { ...head, status, add, change, destroy, destroys, replaces, level, levelCauses, callouts, cost },
    };
  },
});
