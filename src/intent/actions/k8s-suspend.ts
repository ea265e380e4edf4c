import * as z from 'zod';
import { pathName } from '../../kube/object.ts';
import { workloadKindOf } from '../../kube/workload.ts';
import { withValue } from '../../util/json-edit.ts';
import { valueAt } from '../../util/json.ts';
import { defineAction, namespacedKeys, type ObjectFilter } from '../action.ts';

const CRON_JOB: ObjectFilter = {
  noun: 'CronJob',
  accepts: (object) => workloadKindOf(object)?.sizedBy === 'schedule',
};

export const k8sSuspend = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.suspend'),
      ...namespacedKeys,
      suspend: z.boolean().default(true).describe('By default true. False resumes it.'),
    })
    .describe('Stops a CronJob from starting new runs. A run that has begun goes on.'),
  summary: (change) => `${change.suspend ? 'Suspend' : 'Resume'} \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, CRON_JOB, (object) =>
      (valueAt(object, 'spec', 'suspend') === true) === change.suspend
        ? object
        : withValue(object, ['spec', 'suspend'], change.suspend),
    ),
});
