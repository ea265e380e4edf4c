import * as z from 'zod';

const text = z.string().min(1).max(255);
const texts = z.array(text).min(1).max(20);
const filters = z
  .array(z.strictObject({ Name: text, Values: texts }))
  .min(1)
  .max(10)
  .optional();
const time = z.iso
  .datetime({ offset: true, error: 'must be a time such as 2027-01-02T02:41:00Z' })
  .transform((iso) => new Date(iso));
const epoch = z.union([time.transform((date) => date.getTime()), z.int().min(0)], {
  error: 'must be a time such as 2027-01-02T02:41:00Z, or milliseconds since 1970',
});
const day = z.iso.date('must be a date such as 2027-01-02');
const dimension = z.enum(['SERVICE', 'REGION', 'LINKED_ACCOUNT', 'INSTANCE_TYPE', 'USAGE_TYPE']);

const metricQuery = z.strictObject({
  Id: z
    .string()
    .regex(/^[a-z]\w{0,63}$/, 'must be a lower-case letter, then letters, digits and underscores'),
  MetricStat: z.strictObject({
    Metric: z.strictObject({
      Namespace: text,
      MetricName: text,
      Dimensions: z
        .array(z.strictObject({ Name: text, Value: text }))
        .max(30)
        .optional(),
    }),
    Period: z.int().min(1).max(86_400),
    Stat: z
      .string()
      .regex(
        /^(?:Average|Sum|Minimum|Maximum|SampleCount|p\d\d?(?:\.\d\d?)?)$/,
        'must be Average, Sum, Minimum, Maximum, SampleCount or a percentile such as p99',
      ),
  }),
});

/** Every action that an agent can be granted, with all that it may pass. The names are AWS's own. */
export const PARAMETERS = {
  'ec2:DescribeInstances': z.strictObject({ InstanceIds: texts.optional(), Filters: filters }),
  'ec2:DescribeSecurityGroups': z.strictObject({ GroupIds: texts.optional(), Filters: filters }),
  's3:ListBuckets': z.strictObject({ Prefix: text.optional() }),
  's3:GetBucketLocation': z.strictObject({
    // The SDK would take an ARN here, and go to the host that it names.
    Bucket: z.string().regex(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, "must be a bucket's name"),
  }),
  'rds:DescribeDBInstances': z.strictObject({ DBInstanceIdentifier: text.optional(), Filters: filters }),
  'cloudwatch:GetMetricData': z
    .strictObject({ MetricDataQueries: z.array(metricQuery).min(1).max(5), StartTime: time, EndTime: time })
    .refine(({ StartTime, EndTime }) => StartTime < EndTime, {
      path: ['EndTime'],
      error: 'must be after `StartTime`',
    }),
  // It has no `unmask`, which would lift the log group's own protection.
  'logs:FilterLogEvents': z
    .strictObject({
      logGroupName: z.string().regex(/^[\w./#-]{1,512}$/, "must be a log group's name"),
      logStreamNamePrefix: text.optional(),
      filterPattern: z.string().min(1).max(1024).optional(),
      startTime: epoch.optional(),
      endTime: epoch.optional(),
    })
    .refine(({ startTime = 0, endTime = Infinity }) => startTime < endTime, {
      path: ['endTime'],
      error: 'must be after `startTime`',
    }),
  'ce:GetCostAndUsage': z.strictObject({
    TimePeriod: z.strictObject({ Start: day, End: day }),
    Granularity: z.enum(['DAILY', 'MONTHLY']),
    Metrics: z
      .array(
        z.enum([
          'UnblendedCost',
          'BlendedCost',
          'AmortizedCost',
          'NetUnblendedCost',
          'NetAmortizedCost',
          'UsageQuantity',
        ]),
      )
      .min(1)
      .max(6),
    GroupBy: z
      .array(
        z.discriminatedUnion('Type', [
          z.strictObject({ Type: z.literal('DIMENSION'), Key: dimension }),
          z.strictObject({ Type: z.literal('TAG'), Key: text }),
        ]),
      )
      .max(2)
      .optional(),
    Filter: z.strictObject({ Dimensions: z.strictObject({ Key: dimension, Values: texts }) }).optional(),
  }),
};

export const cloudActionSchema = z.strictObject(PARAMETERS).keyof();
export type CloudAction = z.infer<typeof cloudActionSchema>;

export const regionSchema = z
  .string()
  .regex(/^[a-z]{2,4}(?:-[a-z]+){1,2}-\d$/, 'must be a region such as eu-west-1');

/** The app's, so that no repository can choose a role or a host. */
export interface CloudSettings {
  role: string;
  region: string;
  endpoint: string | undefined;
  /** Globs of the repositories whose agents may use the role. */
  repositories: string[];
}
