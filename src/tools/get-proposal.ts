import { hostOf } from '../app/callers/session.ts';
import { ownProposal, proposalOf } from '../app/proposals/own.ts';
import { proposalSchema } from '../model/proposal.ts';
import { defineTool, ok } from './tool.ts';
import { byId } from './inputs.ts';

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
