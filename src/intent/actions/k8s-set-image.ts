import * as z from 'zod';
import { formatImage, parseImage } from '../../kube/image.ts';
import { withValue } from '../../util/json-edit.ts';
import { pathName } from '../../kube/object.ts';
import { Refusal } from '../../model/verdict.ts';
import { quoted } from '../../util/words.ts';
import { containerKey, defineAction, namespacedKeys, WORKLOAD } from '../action.ts';
import { chooseContainer } from '../container.ts';

const TAG = /\w[\w.-]{0,127}/.source;
const DIGEST = /@sha(?:256:[\da-f]{64}|512:[\da-f]{128})/.source;
const NAME = /(?:[A-Za-z\d][A-Za-z\d.-]*(?::\d+)?\/)?[a-z\d][a-z\d._-]*(?:\/[a-z\d][a-z\d._-]*)*/.source;

export const k8sSetImage = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_image'),
      ...namespacedKeys,
      image: z
        .string()
        .max(512)
        .regex(
          new RegExp(`^${NAME}(?::${TAG})?(?:${DIGEST})?$`),
          'must be an image, such as registry.example.com/shop:1.2.3',
        )
        .optional()
        .describe('The whole reference. Give this or `tag`.'),
      tag: z
        .string()
        .regex(new RegExp(`^${TAG}$`), 'must be an image tag, such as 1.2.3; give a digest through `image`')
        .optional()
        .describe('A new tag for the present image.'),
      container: containerKey,
    })
    .refine(
      ({ image, tag }) => (image === undefined) !== (tag === undefined),
      'needs exactly one of `image` and `tag`',
    )
    .describe("Sets a container's image."),
  summary: (change) =>
    `Set \`${pathName(change)}\` to ${change.tag ? 'tag' : 'image'} \`${change.tag ?? change.image}\``,
  apply: (change, builder) =>
    builder.change(change, WORKLOAD, (object) => {
      const container = chooseContainer(object, change.container);
      const current = parseImage(container.image ?? '');
      // The digest decides what runs, so a new tag beside the old digest would only pretend.
      if (change.tag !== undefined && change.tag !== current.tag && current.digest !== undefined) {
        throw new Refusal(
          'cannot-edit',
          `Container ${quoted(container.name)} is pinned to a digest, which a new tag would not change.`,
          `Give \`image\` with the new tag's digest: ${quoted(`${current.name}:${change.tag}@sha256:…`)}.`,
        );
      }
      return withValue(
        object,
        [...container.path, 'image'],
        change.image ?? formatImage({ ...current, tag: change.tag }),
      );
    }),
});
