import * as z from 'zod';
import { outcomeSchema } from './outcome.ts';
import { reportSchema } from './report.ts';
import { ticketSchema } from './ticket.ts';

/** `accepted`: the commit is on GitHub, and its pull request is still to come. */
export const proposalStateSchema = z.enum(['accepted', 'open', 'merged', 'closed']);
export type ProposalState = z.infer<typeof proposalStateSchema>;

export const proposalSchema = z.object({
  id: z.string(),
  state: proposalStateSchema,
  pullRequest: z.object({ number: z.int(), url: z.string() }).nullable(),
  report: reportSchema.nullable(),
  /** Null until it is merged. */
  outcome: outcomeSchema.nullable(),
  /** Of an approved action, which has an issue and no pull request. */
  ticket: ticketSchema.optional(),
});
export type Proposal = z.infer<typeof proposalSchema>;
