import * as z from 'zod';
import { pathName } from '../../kube/object.ts';
import { ANY_OBJECT, defineAction, objectKeys } from '../action.ts';

export const k8sDelete = defineAction({
  schema: z
    .strictObject({ action: z.literal('k8s.delete'), ...objectKeys })
    .describe('Takes an object out of its target. It leaves the cluster only if the controller prunes.'),
  summary: (change) => `Delete ${change.kind === undefined ? '' : `${change.kind} `}\`${pathName(change)}\``,
  apply: (change, builder) => builder.change(change, ANY_OBJECT, () => undefined),
});
