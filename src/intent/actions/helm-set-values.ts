import * as z from 'zod';
import { merged } from '../../util/json-edit.ts';
import { objectAt } from '../../util/json.ts';
import {
  defineAction,
  describeRelease,
  jsonMap,
  NAME_A_RELEASE,
  namesRelease,
  releaseKeys,
} from '../action.ts';
import { describeKeys } from '../map-edits.ts';

export const helmSetValues = defineAction({
  schema: z
    .strictObject({
      action: z.literal('helm.set_values'),
      ...releaseKeys,
      values: jsonMap.describe(
        'Nested as in a values file. Maps merge, a list replaces, and `null` cancels a key.',
      ),
    })
    .refine(namesRelease, NAME_A_RELEASE)
    .describe("Sets a release's values, each in the layer that wins. It needs no access to the chart."),
  summary: (change) =>
    `Set ${describeKeys(Object.keys(change.values), 'key')} in the values of ${describeRelease(change)}`,
  apply: (change, builder) =>
    builder.changeRelease(change, (release) => ({
      ...release,
      values: merged(objectAt(release, 'values') ?? {}, change.values),
    })),
});
