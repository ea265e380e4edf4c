import * as z from 'zod';
import { previewIn } from './submit-change.ts';
import { intentSchema } from '../intent/intent.ts';
import { RefusedReport } from './problem.ts';
import { asInProposeChange } from './inputs.ts';
import { defineTool, ok } from './tool.ts';

export const estimateCost = defineTool({
  name: 'estimate_cost',
  description: 'Estimates what a change adds to the monthly bill, in USD, and writes nothing.',
  class: 'plan',
  risk: 'low',
  isUnaudited: true,
  listed: asInProposeChange,
  input: intentSchema,
  output: z.object({
    monthlyDelta: z.number().nullable(),
    unpriced: z.array(z.string()),
    exceedsBudget: z.boolean(),
  }),
  async run(intent, session) {
    const { report, commit } = await previewIn(session, intent);
    const { facts, verdict } = report;
    if (
      !commit ||
      verdict.reasons.some(({ rule }) => rule === 'out-of-scope' || rule === 'protected-namespace')
    )
      throw new RefusedReport(report);
    const unplanned = facts.terraform
      .filter(({ status }) => status !== 'passed')
      .map(({ workspace }) => `workspace \`${workspace}\`, which has no plan: use terraform_plan`);
    return ok({
      ...facts.cost,
      unpriced: [...facts.cost.unpriced, ...unplanned],
      exceedsBudget: verdict.reasons.some(({ rule }) => rule === 'budget'),
    });
  },
});
