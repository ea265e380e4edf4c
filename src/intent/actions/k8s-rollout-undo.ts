import * as z from 'zod';
import { pathName } from '../../kube/object.ts';
import { defineAction, namespacedKeys, ROLLING_WORKLOAD } from '../action.ts';

export const k8sRolloutUndo = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.rollout_undo'),
      ...namespacedKeys,
      toRevision: z
        .int()
        .min(1)
        .optional()
        .describe('The revision to restore. By default, the last that worked.'),
    })
    .describe("Restores an earlier revision's pod template from Git, and nothing else."),
  summary: (change) =>
    `Roll back \`${pathName(change)}\`${change.toRevision === undefined ? '' : ` to revision ${change.toRevision}`}`,
  apply: (change, builder) => builder.restore(change, ROLLING_WORKLOAD, change.toRevision),
});
