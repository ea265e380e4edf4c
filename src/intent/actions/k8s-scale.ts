import * as z from 'zod';
import { withValue } from '../../util/json-edit.ts';
import { pathName } from '../../kube/object.ts';
import { count } from '../../util/words.ts';
import { workloadKindOf } from '../../kube/workload.ts';
import { defineAction, namespacedKeys, type ObjectFilter } from '../action.ts';

const SCALABLE: ObjectFilter = {
  noun: 'scalable workload',
  accepts: (object) => workloadKindOf(object)?.sizedBy === 'replicas',
};

export const k8sScale = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.scale'),
      ...namespacedKeys,
      replicas: z.int().min(0).max(1_000_000).describe('The number of pods to run.'),
    })
    .describe('Sets the number of replicas.'),
  summary: (change) => `Scale \`${pathName(change)}\` to ${count(change.replicas, 'replica')}`,
  apply: (change, builder) =>
    builder.change(change, SCALABLE, (object) => withValue(object, ['spec', 'replicas'], change.replicas)),
});
