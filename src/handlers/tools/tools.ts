import { estimateCost, getProposal, previewChange, proposeChange, withdrawProposal } from './changes.ts';
import type { Tool } from './tool.ts';

/** None merges, approves, applies, returns a credential or makes a call of the agent's choosing. */
export const TOOLS: readonly Tool[] = [
  // Observe
  getProposal,
  // Plan
  estimateCost,
  previewChange,
  // Change
  proposeChange,
  withdrawProposal,
];
