import * as z from 'zod';
import { pathName } from '../../model/object.ts';
import { count } from '../../model/words.ts';
import { workloadKindOf } from '../../model/workload.ts';
import { defineAction, objectKeys } from '../action.ts';
import { withValue } from '../with-value.ts';

export const k8sScale = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.scale'),
      ...objectKeys,
      replicas: z.int().min(0).max(1_000_000).describe('The number of pods to run.'),
    })
    .describe('Sets the number of replicas.'),
  subject: 'scalable workload',
  accepts: (object) => workloadKindOf(object)?.sizedBy === 'replicas',
  summary: (change) => `Scale \`${pathName(change)}\` to ${count(change.replicas, 'replica')}`,
  wanted: (change, object) => withValue(object, ['spec', 'replicas'], change.replicas),
});
