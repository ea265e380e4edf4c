import { estimateCost, getProposal, previewChange, proposeChange, withdrawProposal } from './changes.ts';
import { cloudQuery } from './cloud.ts';
import { getEvents, getLogs, getMetrics, getPods, listResources, listTargets } from './observe/tools.ts';
import { requestAction } from './request-action.ts';
import { terraformPlan } from './terraform-plan.ts';
import type { Tool } from './tool.ts';

/** None merges, approves, applies, returns a credential or makes a call of the agent's choosing. */
export const TOOLS: readonly Tool[] = [
  // Observe
  cloudQuery,
  listTargets,
  listResources,
  getPods,
  getEvents,
  getLogs,
  getMetrics,
  getProposal,
  // Plan
  estimateCost,
  previewChange,
  terraformPlan,
  // Change
  proposeChange,
  requestAction,
  withdrawProposal,
];
