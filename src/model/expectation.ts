import * as z from 'zod';
import { durationText, name } from './config-parts.ts';

/** How to tell whether a change has helped. Its durations stay text, since an intent is stored and read again. */
export const expectationSchema = z
  .strictObject({
    query: name,
    namespace: name.optional(),
    name: name.optional(),
    parameters: z.record(name, z.string().max(253)).optional(),
    below: z.number().optional(),
    above: z.number().optional(),
    for: durationText.optional(),
    within: durationText.optional(),
  })
  .refine(
    ({ below, above }) => (below === undefined) !== (above === undefined),
    'must have `below` or `above`, and not both',
  );
export type Expectation = z.output<typeof expectationSchema>;

/** What became of the metric. Of several series, the values are those of the worst. */
export const metricOutcomeSchema = z.object({
  query: z.string(),
  /** Such as `below 0.05`. */
  bound: z.string(),
  /** `unaffected` is within the bound, as it was at the merge. */
  state: z.enum(['watching', 'recovered', 'unaffected', 'not-recovered', 'unknown']),
  atMerge: z.number().nullable(),
  latest: z.number().nullable(),
  /** Since when every look has found it within the bound. */
  withinSince: z.iso.datetime().nullable(),
  until: z.iso.datetime(),
  /** Why the latest look gave no value. */
  cause: z.string().nullable(),
});
export type MetricOutcome = z.infer<typeof metricOutcomeSchema>;

export function describeBound({ below, above }: Expectation): string {
  return below === undefined ? `above ${above}` : `below ${below}`;
}
