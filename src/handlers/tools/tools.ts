import { estimateCost, getProposal, previewChange, proposeChange, withdrawProposal } from './changes.ts';
import { cloudQuery } from './cloud.ts';
import type { Tool } from './tool.ts';

/** None merges, approves, applies, returns a credential or makes a call of the agent's choosing. */
export const TOOLS: readonly Tool[] = [
  // Observe
  cloudQuery,
  getProposal,
  // Plan
  estimateCost,
  previewChange,
  // Change
  proposeChange,
  withdrawProposal,
];
