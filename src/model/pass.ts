import * as z from 'zod';
import { forecastSchema } from './outcome.ts';

/** The latest pass of a pull request. It outlives its withdrawal, which may cross a merge. Its times are GitHub's. */
export const lastPassSchema = z.object({
  head: z.string(),
  code: z.string(),
  forecast: forecastSchema,
  since: z.iso.datetime().nullable(),
  /** When its facts expire, by the app's clock. */
  until: z.iso.datetime().nullable(),
  /** Set once the pull request was seen to be still open after the withdrawal. */
  endedAt: z.iso.datetime().nullable(),
});
export type LastPass = z.infer<typeof lastPassSchema>;

const objectRef = z.object({ kind: z.string(), namespace: z.string().nullable(), name: z.string() });

/** The live state that a pass rests on, in the few figures that every sweep can afford to read. */
export const passWatchSchema = z.object({
  /** When the facts were measured. */
  since: z.iso.datetime(),
  targets: z.array(
    z.object({
      context: z.string().nullable(),
      /** Its Argo CD application, whose sync also overwrites whatever else has drifted by then. */
      application: objectRef.nullable(),
      workloads: z.array(
        objectRef.extend({
          /** The replica counts at which the facts hold. Null where none was measured. */
          replicas: z.object({ least: z.int(), most: z.int() }).nullable(),
          revision: z.int().nullable(),
          /** Its ready pods, where the verdict may rest on others being down. */
          ready: z.int().nullable(),
        }),
      ),
    }),
  ),
  /** A digest of the differences from those figures with which the change was measured again, and had not grown. */
  confirmed: z.string().optional(),
});
export type PassWatch = z.infer<typeof passWatchSchema>;
