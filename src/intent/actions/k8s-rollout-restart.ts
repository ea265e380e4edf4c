import * as z from 'zod';
import { withValue } from '../../util/json-edit.ts';
import { pathName } from '../../kube/object.ts';
import { RESTARTED_AT } from '../../kube/workload.ts';
import { defineAction, namespacedKeys, ROLLING_WORKLOAD } from '../action.ts';
import { assertOwnsTemplate } from '../container.ts';

export const k8sRolloutRestart = defineAction({
  schema: z
    .strictObject({ action: z.literal('k8s.rollout_restart'), ...namespacedKeys })
    .describe(
      'Replaces every pod, by stamping the pod template with the time as `kubectl rollout restart` does.',
    ),
  summary: (change) => `Restart \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, ROLLING_WORKLOAD, (object) => {
      assertOwnsTemplate(object);
      return withValue(
        object,
        ['spec', 'template', 'metadata', 'annotations', RESTARTED_AT],
        builder.now.toISOString().replace(/\.\d+/, ''),
      );
    }),
});
