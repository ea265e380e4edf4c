import * as z from 'zod';
import { pathName } from '../../kube/object.ts';
import { defineAction, namespacedKeys, type ObjectFilter, textMap } from '../action.ts';
import { describeKeys, withKeys } from '../map-edits.ts';

const CONFIG_MAP: ObjectFilter = { noun: 'ConfigMap', accepts: ({ kind }) => kind === 'ConfigMap' };

export const k8sSetConfig = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_config'),
      ...namespacedKeys,
      data: textMap(/^[\w.-]{1,253}$/, "must be a ConfigMap's key").describe(
        'Values by key; `null` removes one.',
      ),
    })
    .describe('Sets keys of a ConfigMap, generated ones too.'),
  summary: (change) => `Set ${describeKeys(Object.keys(change.data), 'key')} in \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, CONFIG_MAP, (object) => withKeys(object, ['data'], change.data)),
});
