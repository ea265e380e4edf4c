import * as z from 'zod';
import { previewIn, proposeIn } from './submit-change.ts';
import { type Match, matchAlert, previewAlert, proposeAlert } from './runbooks/runbooks.ts';
import { hostOf, type Session } from '../app/callers/session.ts';
import { ownProposal, proposalOf, withdraw } from '../app/proposals/own.ts';
import { type Intent, intentSchema } from '../intent/intent.ts';
import { alertSchema } from '../model/alert.ts';
import { ProvisoError } from '../util/errors.ts';
import { proposalSchema } from '../model/proposal.ts';
import { reportSchema } from '../model/report.ts';
import { RefusedReport } from './problem.ts';
import { defineTool, ok } from './tool.ts';

const byId = z.strictObject({ id: z.string().regex(/^[\da-f]{1,64}$/, "must be a proposal's id") });

const askSchema = intentSchema.extend({
  changes: intentSchema.shape.changes.optional().describe('All land in one commit, or none does.'),
  alert: alertSchema.optional().describe('In place of `changes`: an alert, whose runbook gives them.'),
});

/** The agent's own intent, or the runbook for the alert that it cites. */
function askedFor(
  { alert, changes, ...words }: z.output<typeof askSchema>,
  session: Session,
): Intent | Match {
  if (changes && alert) throw new ProvisoError('bad-intent', 'give `changes` or `alert`, not both');
  if (changes) return { ...words, changes };
  if (alert) return matchAlert(session, alert, words);
  throw new ProvisoError('bad-intent', '`changes` is required, or `alert` in its place');
}

export const previewChange = defineTool({
  name: 'preview_change',
  description:
    'Measures and judges a change, and writes nothing. Each failing rule comes with a remedy. Use it before propose_change.',
  class: 'plan',
  risk: 'low',
  isUnaudited: true,
  input: askSchema,
  output: z.object({ report: reportSchema }),
  async run(input, session) {
    const asked = askedFor(input, session);
    return ok({
      report:
        'alert' in asked ? await previewAlert(session, asked) : (await previewIn(session, asked)).report,
    });
  },
});

export const estimateCost = defineTool({
  name: 'estimate_cost',
  description: 'Estimates what a change adds to the monthly bill, in USD, and writes nothing.',
  class: 'plan',
  risk: 'low',
  isUnaudited: true,
  input: intentSchema,
  output: z.object({
    monthlyDelta: z.number().nullable(),
    unpriced: z.array(z.string()),
    exceedsBudget: z.boolean(),
  }),
  async run(intent, session) {
    const { report, commit } = await previewIn(session, intent);
    const { facts, verdict } = report;
    if (!commit || verdict.reasons.some(({ rule }) => /^(?:out-of-scope|protected-namespace)$/.test(rule)))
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

export const proposeChange = defineTool({
  name: 'propose_change',
  description:
    'Opens a pull request with the smallest commit for a change. Nothing changes until a person merges it. Follow it with get_proposal.',
  class: 'change',
  risk: 'medium',
  isUnaudited: true,
  input: askSchema.extend({
    idempotencyKey: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe('The same key gives the same proposal. Over HTTP, also the header `Idempotency-Key`.'),
  }),
  output: proposalSchema,
  async run({ idempotencyKey, ...input }, session) {
    const asked = askedFor(input, session);
    const result = await ('alert' in asked
      ? proposeAlert(session, asked, idempotencyKey)
      : proposeIn(session, asked, idempotencyKey));
    if ('refused' in result) throw new RefusedReport(result.refused);
    return {
      status: result.proposal.state === 'accepted' ? 202 : result.isRepeat ? 200 : 201,
      body: result.proposal,
    };
  },
});

export const getProposal = defineTool({
  name: 'get_proposal',
  description:
    "One of this agent's proposals: its state, its latest report and, after the merge, its outcome.",
  class: 'observe',
  risk: 'low',
  isUnaudited: true,
  isAboutProposal: true,
  input: byId,
  output: proposalSchema,
  run: async ({ id }, session) => ok(proposalOf(await ownProposal(hostOf(session), id))),
});

export const withdrawProposal = defineTool({
  name: 'withdraw_proposal',
  description: "Closes one of this agent's proposals, and deletes its branch.",
  class: 'change',
  risk: 'low',
  isAboutProposal: true,
  input: byId,
  output: proposalSchema,
  async run({ id }, session) {
    const hosted = hostOf(session);
    const pull = await withdraw(hosted.app, await ownProposal(hosted, id));
    return { status: pull.state === 'closed' || pull.state === 'merged' ? 200 : 202, body: proposalOf(pull) };
  },
});
