import * as z from 'zod';

const time = z.iso.datetime({ offset: true, error: 'must be a time such as 2027-01-02T02:41:00Z' });

/** One entry of a webhook's `alerts`. Keys that are not used pass, since senders add their own. */
export const alertSchema = z.object({
  status: z.enum(['firing', 'resolved']).default('firing'),
  labels: z.record(z.string(), z.string()).describe("With the alert's name as `alertname`."),
  annotations: z.record(z.string(), z.string()).nullish(),
  startsAt: time.optional().describe('With the fingerprint, it names one firing.'),
  endsAt: time.optional(),
  generatorURL: z.string().optional(),
  fingerprint: z.string().max(128).optional(),
});
export type Alert = z.output<typeof alertSchema>;
