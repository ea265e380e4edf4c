import * as z from 'zod';
import { objectAt } from '../../util/json.ts';
import { pathName } from '../../kube/object.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { containerKey, defineAction, namespacedKeys, WORKLOAD } from '../action.ts';
import { chooseContainer } from '../container.ts';
import { withKeys } from '../map-edits.ts';

const quantity = z.custom<string | number | null>(
  (value) =>
    value === null ||
    ((typeof value === 'string' || typeof value === 'number') && (parseQuantity(value) ?? -1) >= 0),
  'must be a quantity, such as 500m or 1Gi',
);
const amounts = z
  .record(z.string().regex(/^[\w./-]{1,253}$/, 'must name a resource, such as cpu'), quantity)
  .optional();

export const k8sSetResources = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_resources'),
      ...namespacedKeys,
      requests: amounts.describe('Quantities by resource, such as `cpu: 500m`; `null` removes one.'),
      limits: amounts.describe('The same for limits.'),
      container: containerKey,
    })
    .refine(
      ({ requests, limits }) => Object.keys({ ...requests, ...limits }).length > 0,
      'needs `requests` or `limits`',
    )
    .describe("Sets a container's requests and limits. Those not named stay."),
  summary: (change) => `Set the resources of \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, WORKLOAD, (workload) =>
      (['requests', 'limits'] as const).reduce((object, key) => {
        const path = [...chooseContainer(workload, change.container).path, 'resources', key];
        const present = objectAt(object, ...path) ?? {};
        // `0.5` for `500m` would be a change in Git and none in the cluster.
        const changed = Object.entries(change[key] ?? {}).filter(
          ([name, value]) => parseQuantity(value) !== parseQuantity(present[name]),
        );
        return withKeys(object, path, Object.fromEntries(changed));
      }, workload),
    ),
});
