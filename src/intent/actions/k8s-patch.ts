import * as z from 'zod';
import { ProvisoError } from '../../util/errors.ts';
import { identityOf, pathName } from '../../kube/object.ts';
import { ANY_OBJECT, defineAction, jsonMap, objectKeys } from '../action.ts';
import { strategicMerge } from '../strategic-merge.ts';

export const k8sPatch = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.patch'),
      ...objectKeys,
      patch: jsonMap.describe('As for `kubectl patch --type strategic`.'),
    })
    .describe(
      'Applies a strategic merge patch to the rendered object. Each changed field is written where it is decided.',
    ),
  summary: (change) => `Patch \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, ANY_OBJECT, (object) => {
      const patched = strategicMerge(object, change.patch);
      if (identityOf(patched) === identityOf(object)) return patched;
      throw new ProvisoError('bad-intent', "`patch` cannot change an object's kind, namespace or name");
    }),
});
