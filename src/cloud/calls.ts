import type { IpPermission, Tag } from '@aws-sdk/client-ec2';
import type { AssumeRoleCommandInput } from '@aws-sdk/client-sts';
import type { FetchHttpHandler } from '@smithy/fetch-http-handler';
import type * as z from 'zod';
import { type CloudAction, PARAMETERS } from '../model/cloud.ts';
import type { JsonObject } from '../util/json.ts';
import { validate } from '../util/validate.ts';
import { shownEvents } from './log-events.ts';

export interface ClientOptions {
  region: string;
  endpoint?: string;
  maxAttempts: number;
  /** Values that a log may quote. */
  secrets?: readonly string[];
  requestHandler?: FetchHttpHandler;
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken: string };
}

/** One of AWS's pages, cut down to what a diagnosis needs. */
export interface Page {
  items: object[];
  token?: string | undefined;
}

export type Call = (options: ClientOptions, token: string | undefined) => Promise<Page>;

const PAGE = 100;
const MOST_DATAPOINTS = 200;
const TIMEOUT_MILLISECONDS = 20_000;

async function using<Client extends { destroy(): void }, Result>(
  client: Client,
  send: (client: Client, options: { abortSignal: AbortSignal }) => Promise<Result>,
): Promise<Result> {
  try {
    return await send(client, { abortSignal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) });
  } finally {
    client.destroy();
  }
}

function pick<T extends object>(from: T, ...keys: (keyof T)[]): object {
  return Object.fromEntries(keys.map((key) => [key, from[key]]));
}

/** Turns tags into a map, so that the redactor judges each value by its key. */
function tagsOf(tags: Tag[] = []): object {
  return Object.fromEntries(tags.map(({ Key = '', Value }) => [Key, Value]));
}

function rulesOf(permissions: IpPermission[] = []): object[] {
  return permissions.map((rule) => ({
    ...pick(rule, 'IpProtocol', 'FromPort', 'ToPort'),
    Peers: [
      rule.IpRanges?.map(({ CidrIp }) => CidrIp),
      rule.Ipv6Ranges?.map(({ CidrIpv6 }) => CidrIpv6),
      rule.UserIdGroupPairs?.map(({ GroupId }) => GroupId),
      rule.PrefixListIds?.map(({ PrefixListId }) => PrefixListId),
    ].flatMap((peers) => peers ?? []),
  }));
}

function checked<Input>(
  schema: z.ZodType<Input>,
  call: (input: Input, options: ClientOptions, token: string | undefined) => Promise<Page>,
): (parameters: JsonObject) => Call {
  return (parameters) => {
    const input = validate(schema, parameters, 'bad-request', () => 'in `parameters`: ');
    return (options, token) => call(input, options, token);
  };
}

/** Each action checks its parameters at once, and loads its AWS client only when it is called. */
export const CALLS: Record<CloudAction, (parameters: JsonObject) => Call> = {
  'ec2:DescribeInstances': checked(PARAMETERS['ec2:DescribeInstances'], async (input, options, NextToken) => {
    const { EC2 } = await import('@aws-sdk/client-ec2');
    // EC2 rejects a page size beside a list of ids.
    const request = { ...input, NextToken, ...(!input.InstanceIds && { MaxResults: PAGE }) };
    const reply = await using(new EC2(options), (ec2, limit) => ec2.describeInstances(request, limit));
    const items = (reply.Reservations ?? [])
      .flatMap(({ Instances = [] }) => Instances)
      .map((one) => ({
        ...pick(
          one,
          'InstanceId',
          'InstanceType',
          'ImageId',
          'LaunchTime',
          'VpcId',
          'SubnetId',
          'PrivateIpAddress',
          'PublicIpAddress',
        ),
        State: one.State?.Name,
        StateReason: one.StateReason?.Message,
        AvailabilityZone: one.Placement?.AvailabilityZone,
        SecurityGroups: one.SecurityGroups?.map(({ GroupId }) => GroupId),
        Tags: tagsOf(one.Tags),
      }));
    return { items, token: reply.NextToken };
  }),

  'ec2:DescribeSecurityGroups': checked(
    PARAMETERS['ec2:DescribeSecurityGroups'],
    async (input, options, NextToken) => {
      const { EC2 } = await import('@aws-sdk/client-ec2');
      const request = { ...input, NextToken, ...(!input.GroupIds && { MaxResults: PAGE }) };
      const reply = await using(new EC2(options), (ec2, limit) => ec2.describeSecurityGroups(request, limit));
      const items = (reply.SecurityGroups ?? []).map((one) => ({
        ...pick(one, 'GroupId', 'GroupName', 'Description', 'VpcId'),
        Ingress: rulesOf(one.IpPermissions),
        Egress: rulesOf(one.IpPermissionsEgress),
        Tags: tagsOf(one.Tags),
      }));
      return { items, token: reply.NextToken };
    },
  ),

  's3:ListBuckets': checked(PARAMETERS['s3:ListBuckets'], async (input, options, ContinuationToken) => {
    const { S3 } = await import('@aws-sdk/client-s3');
    const request = { ...input, ContinuationToken, MaxBuckets: PAGE };
    const reply = await using(new S3(options), (s3, limit) => s3.listBuckets(request, limit));
    const items = (reply.Buckets ?? []).map((one) => pick(one, 'Name', 'CreationDate', 'BucketRegion'));
    return { items, token: reply.ContinuationToken };
  }),

  's3:GetBucketLocation': checked(PARAMETERS['s3:GetBucketLocation'], async (input, options) => {
    const { S3 } = await import('@aws-sdk/client-s3');
    const client = new S3({ ...options, forcePathStyle: options.endpoint !== undefined });
    const { LocationConstraint: place } = await using(client, (s3, limit) =>
      s3.getBucketLocation(input, limit),
    );
    // S3 reports us-east-1 as an empty name, and eu-west-1 as `EU`.
    return { items: [{ Name: input.Bucket, Region: place === 'EU' ? 'eu-west-1' : place || 'us-east-1' }] };
  }),

  'rds:DescribeDBInstances': checked(
    PARAMETERS['rds:DescribeDBInstances'],
    async (input, options, Marker) => {
      const { RDS } = await import('@aws-sdk/client-rds');
      const request = { ...input, Marker, MaxRecords: PAGE };
      const reply = await using(new RDS(options), (rds, limit) => rds.describeDBInstances(request, limit));
      const items = (reply.DBInstances ?? []).map((one) => ({
        ...pick(
          one,
          'DBInstanceIdentifier',
          'DBInstanceClass',
          'DBInstanceStatus',
          'Engine',
          'EngineVersion',
          'AllocatedStorage',
          'StorageType',
          'StorageEncrypted',
          'MultiAZ',
          'AvailabilityZone',
          'PubliclyAccessible',
          'DeletionProtection',
          'BackupRetentionPeriod',
        ),
        Endpoint: one.Endpoint && pick(one.Endpoint, 'Address', 'Port'),
        SecurityGroups: one.VpcSecurityGroups?.map(({ VpcSecurityGroupId }) => VpcSecurityGroupId),
        Tags: tagsOf(one.TagList),
      }));
      return { items, token: reply.Marker };
    },
  ),

  'cloudwatch:GetMetricData': checked(
    PARAMETERS['cloudwatch:GetMetricData'],
    async (input, options, NextToken) => {
      const { CloudWatch } = await import('@aws-sdk/client-cloudwatch');
      const request = { ...input, NextToken, MaxDatapoints: MOST_DATAPOINTS };
      const reply = await using(new CloudWatch(options), (watch, limit) =>
        watch.getMetricData(request, limit),
      );
      const items = (reply.MetricDataResults ?? []).map((one) =>
        pick(one, 'Id', 'Label', 'StatusCode', 'Timestamps', 'Values'),
      );
      return { items, token: reply.NextToken };
    },
  ),

  'logs:FilterLogEvents': checked(PARAMETERS['logs:FilterLogEvents'], async (input, options, nextToken) => {
    const { CloudWatchLogs } = await import('@aws-sdk/client-cloudwatch-logs');
    const request = { ...input, nextToken, limit: PAGE };
    const reply = await using(new CloudWatchLogs(options), (logs, limit) =>
      logs.filterLogEvents(request, limit),
    );
    return {
      items: shownEvents(reply.events ?? [], input.filterPattern, options.secrets),
      token: reply.nextToken,
    };
  }),

  'ce:GetCostAndUsage': checked(PARAMETERS['ce:GetCostAndUsage'], async (input, options, NextPageToken) => {
    const { CostExplorer } = await import('@aws-sdk/client-cost-explorer');
    const request = { ...input, NextPageToken };
    const reply = await using(new CostExplorer(options), (costs, limit) =>
      costs.getCostAndUsage(request, limit),
    );
    const items = (reply.ResultsByTime ?? []).flatMap(({ TimePeriod, Estimated, Total, Groups = [] }) =>
      (Groups.length > 0 ? Groups : [{ Metrics: Total }]).map((group) => ({
        ...TimePeriod,
        Estimated,
        ...group,
      })),
    );
    return { items, token: reply.NextPageToken };
  }),
};

export async function assumeRole(
  options: ClientOptions,
  request: AssumeRoleCommandInput,
): Promise<ClientOptions> {
  const { STS } = await import('@aws-sdk/client-sts');
  options = { ...options, requestHandler: (await import('./request-handler.ts')).requestHandler };
  const { Credentials } = await using(new STS(options), (sts, limit) => sts.assumeRole(request, limit));
  const {
    AccessKeyId: accessKeyId,
    SecretAccessKey: secretAccessKey,
    SessionToken: sessionToken,
  } = Credentials ?? {};
  // Without this, a client would fall back on the app's own identity.
  if (!accessKeyId || !secretAccessKey || !sessionToken) throw new Error('STS gave no credentials');
  return { ...options, credentials: { accessKeyId, secretAccessKey, sessionToken } };
}
