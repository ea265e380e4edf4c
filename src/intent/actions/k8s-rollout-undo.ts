import * as z from 'zod';
import { pathName } from '../../model/object.ts';
import { workloadKindOf } from '../../model/workload.ts';
import { defineAction, objectKeys } from '../action.ts';
import { withValue } from '../with-value.ts';

export const k8sRolloutUndo = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.rollout_undo'),
      ...objectKeys,
      toRevision: z.int().min(1).optional().describe('The revision to restore. By default, the one before.'),
    })
    .describe("Restores an earlier revision's pod template from Git, and nothing else."),
  subject: 'Deployment, StatefulSet or DaemonSet',
  accepts: (object) => workloadKindOf(object)?.history !== undefined,
  summary: (change) =>
    `Roll back \`${pathName(change)}\`${change.toRevision === undefined ? '' : ` to revision ${change.toRevision}`}`,
  wanted: async (change, object, lookups) =>
    withValue(object, ['spec', 'template'], await lookups.earlierTemplate(change.toRevision)),
});
