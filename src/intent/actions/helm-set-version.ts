import * as z from 'zod';
import { stringAt } from '../../util/json.ts';
import { Refusal } from '../../model/verdict.ts';
import { defineAction, describeRelease, NAME_A_RELEASE, namesRelease, releaseKeys } from '../action.ts';

export const helmSetVersion = defineAction({
  schema: z
    .strictObject({
      action: z.literal('helm.set_version'),
      ...releaseKeys,
      version: z
        .string()
        .regex(/^[\w.+*~^<>=|, -]{1,100}$/, 'must be a version, such as 1.2.3, or a range')
        .describe("The chart's version."),
    })
    .refine(namesRelease, NAME_A_RELEASE)
    .describe('Sets the version of a chart from a Helm repository or an OCI registry.'),
  summary: (change) => `Set the chart of ${describeRelease(change)} to version \`${change.version}\``,
  apply: (change, builder) =>
    builder.changeRelease(change, (release) => {
      if (stringAt(release, 'version')?.startsWith('sha256:'))
        throw new Refusal(
          'cannot-edit',
          `The chart of ${describeRelease(change)} is pinned to a digest, which a new version would not change.`,
          "Use `k8s.patch` to give its OCIRepository the new version's tag and digest.",
        );
      if (release.version !== undefined) return { ...release, version: change.version };
      throw new Refusal(
        'cannot-edit',
        `The chart of ${describeRelease(change)} comes from Git, so no version selects it.`,
        'Have a person change the chart itself.',
      );
    }),
});
