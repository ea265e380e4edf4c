import * as z from 'zod';
import { pathName } from '../../kube/object.ts';
import { defineAction, describeRelease, dnsName, namespacedKeys } from '../action.ts';

export const k8sPromote = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.promote'),
      ...namespacedKeys,
      from: z.string().min(1).max(253).describe('The target whose images are copied.'),
      fromNamespace: dnsName
        .optional()
        .describe('Needed where `from` has the workload in several namespaces.'),
      fromName: dnsName
        .optional()
        .describe('Needed where the name and the images do not tell which it is there.'),
    })
    .describe('Gives a workload in `target` the images that Git has for it in another target.'),
  summary: ({ from, target, ...choice }) =>
    `Promote \`${pathName(choice)}\` from ${describeRelease({ target: from })}${target === undefined ? '' : ` to ${describeRelease({ target })}`}`,
  apply: ({ from, fromNamespace, fromName, ...choice }, builder) =>
    builder.promote(choice, { target: from, namespace: fromNamespace, name: fromName }),
});
