import { hostOf } from '../app/callers/session.ts';
import { ownProposal, proposalOf, withdraw } from '../app/proposals/own.ts';
import { proposalSchema } from '../model/proposal.ts';
import { hasApp } from './offers.ts';
import { defineTool } from './tool.ts';
import { byId } from './inputs.ts';

export const withdrawProposal = defineTool({
  name: 'withdraw_proposal',
  description: "Closes one of this agent's proposals, and deletes its branch.",
  class: 'change',
  risk: 'low',
  isOpenTo: hasApp,
  isAboutProposal: true,
  input: byId,
  output: proposalSchema,
  async run({ id }, session) {
    const hosted = hostOf(session);
    const item = await withdraw(hosted.app, await ownProposal(hosted, id));
    return { status: item.state === 'closed' || item.state === 'merged' ? 200 : 202, body: proposalOf(item) };
  },
});
