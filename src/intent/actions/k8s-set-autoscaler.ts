import * as z from 'zod';
import { boundKeysOf, boundsOf, scaleTargetOf } from '../../kube/autoscaler.ts';
import { describeObject, pathName, refOf } from '../../kube/object.ts';
import { AUTOSCALER_KIND_NAMES } from '../../kube/related-objects.ts';
import { ProvisoError } from '../../util/errors.ts';
import { withValue } from '../../util/json-edit.ts';
import { defineAction, namespacedKeys, type ObjectFilter } from '../action.ts';

const AUTOSCALER: ObjectFilter = {
  noun: 'autoscaler',
  accepts: ({ kind }) => AUTOSCALER_KIND_NAMES.includes(kind),
  aliasOf: scaleTargetOf,
  otherwise: 'If the workload has no autoscaler, use `k8s.scale`.',
};

const bound = z.int().max(1_000_000);

export const k8sSetAutoscaler = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_autoscaler'),
      ...namespacedKeys,
      min: bound.min(0).optional().describe('The fewest replicas.'),
      max: bound.min(1).optional().describe('The most replicas.'),
    })
    .refine(({ min, max }) => min !== undefined || max !== undefined, 'needs `min`, `max` or both')
    .describe(
      'Sets the bounds of a HorizontalPodAutoscaler or a KEDA ScaledObject. Name it, or its workload.',
    ),
  summary({ min, max, ...choice }) {
    const range =
      min === undefined
        ? `up to ${max}`
        : max === undefined
          ? `from at least ${min}`
          : `from ${min} to ${max}`;
    return `Autoscale \`${pathName(choice)}\` ${range} ${(max ?? min) === 1 ? 'replica' : 'replicas'}`;
  },
  apply: (change, builder) =>
    builder.change(change, AUTOSCALER, (object) => {
      const present = boundsOf(object);
      const wanted = { min: change.min ?? present.min, max: change.max ?? present.max };
      if (wanted.min > wanted.max)
        throw new ProvisoError(
          'bad-intent',
          `${describeObject(refOf(object))} would have a minimum of ${wanted.min} and a maximum of ${wanted.max}: give a \`min\` that is no higher than \`max\``,
        );
      return (['min', 'max'] as const)
        .filter((end) => wanted[end] !== present[end])
        .reduce((result, end) => withValue(result, ['spec', boundKeysOf(object)[end]], wanted[end]), object);
    }),
});
