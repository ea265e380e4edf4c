import * as z from 'zod';
import { withValue } from '../../util/json-edit.ts';
import { isKubeObject, type KubeObject, pathName, refOf } from '../../kube/object.ts';
import { defineAction, dnsName, jsonMap, objectKeys } from '../action.ts';

const identity = z.object({
  kind: objectKeys.kind.unwrap(),
  metadata: z.object({ name: dnsName, namespace: objectKeys.namespace }),
});

const manifest = jsonMap.pipe(
  z.custom<KubeObject>(
    (value) => isKubeObject(value) && identity.safeParse(value).success,
    'must be an object with `apiVersion`, `kind` and a valid `metadata.name`',
  ),
);

export const k8sCreate = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.create'),
      manifest: manifest.describe('The object, under the name that it should have when it runs.'),
      namespace: objectKeys.namespace.describe('For a manifest that names none.'),
      target: objectKeys.target.describe('By default, the one target in that namespace.'),
    })
    .refine(
      (change) =>
        (change.manifest.metadata.namespace ?? change.namespace) ===
        (change.namespace ?? change.manifest.metadata.namespace),
      "has a `namespace` other than its manifest's",
    )
    .overwrite((change) => ({
      ...change,
      namespace: change.namespace ?? refOf(change.manifest).namespace ?? undefined,
    }))
    .describe('Adds an object, in a file of its own.'),
  summary: ({ manifest: object, namespace }) =>
    `Create ${object.kind} \`${pathName({ ...refOf(object), namespace })}\``,
  apply: (change, builder) =>
    builder.create(withValue(change.manifest, ['metadata', 'namespace'], change.namespace), change.target),
});
