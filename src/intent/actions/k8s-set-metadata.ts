import * as z from 'zod';
import { pathName } from '../../kube/object.ts';
import { ANY_OBJECT, defineAction, objectKeys, textMap } from '../action.ts';
import { describeKeys, withKeys } from '../map-edits.ts';

const keys = textMap(
  /^(?:[a-z\d.-]{1,253}\/)?[A-Za-z\d][\w.-]{0,62}$/,
  'must be a key such as `team` or `example.com/owner`',
).optional();

export const k8sSetMetadata = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_metadata'),
      ...objectKeys,
      labels: keys.describe('Values by key; `null` removes one.'),
      annotations: keys.describe('The same for annotations.'),
    })
    .refine(({ labels, annotations }) => labels ?? annotations, 'needs `labels` or `annotations`')
    .describe("Sets an object's own labels and annotations, not those of its pods."),
  summary: (change) =>
    `Set ${describeKeys(Object.keys({ ...change.labels, ...change.annotations }), 'key')} in the metadata of \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, ANY_OBJECT, (object) =>
      withKeys(
        withKeys(object, ['metadata', 'labels'], change.labels),
        ['metadata', 'annotations'],
        change.annotations,
      ),
    ),
});
