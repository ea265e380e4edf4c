import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { EC2 } from '@aws-sdk/client-ec2';
import { RDS } from '@aws-sdk/client-rds';
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { LOOPBACK, startOnFreePort } from '../../lab/process/service.ts';
import { cloudActionSchema } from '../../src/model/cloud.ts';
import { projectPath } from '../../src/paths.ts';
import { startAppWithoutCluster } from '../support/app.ts';

// The tests follow one another.
let lab, moto, recorder, dir;
const seen: { body: string; authorization: string }[] = [];
const CONFIG = '.github/proviso.yml';
const ROLE = 'arn:aws:iam::123456789012:role/proviso-query';
const TOKEN = `ghp_${'CANARY'.repeat(6)}`;
const Metric = { Namespace: 'Shop', MetricName: 'Declines' };
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);

async function seed(endpoint) {
  const options = { endpoint, region: 'us-east-1' };
  const [ec2, s3] = [new EC2(options), new S3({ ...options, forcePathStyle: true })];
  const Tags = [
    { Key: 'db_password', Value: 'CANARY-1' },
    { Key: 'note', Value: TOKEN },
    { Key: 'Name', Value: 'web' },
  ];
  await ec2.runInstances({
    ImageId: 'ami-12345678',
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications: [{ ResourceType: 'instance', Tags }],
  });
  const { GroupId } = await ec2.createSecurityGroup({ GroupName: 'admin', Description: 'SSH' });
  await ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }],
  });
  for (let index = 0; index < 25; index++) await s3.createBucket({ Bucket: `receipts-${index}` });
  await new RDS(options).createDBInstance({
    DBInstanceIdentifier: 'orders',
    Engine: 'postgres',
    DBInstanceClass: 'db.t3.micro',
    AllocatedStorage: 20,
    MasterUsername: 'CANARY2',
    MasterUserPassword: 'CANARY-3-long',
  });
  await new CloudWatch(options).putMetricData({
    Namespace: 'Shop',
    MetricData: [{ MetricName: 'Declines', Value: 7, Timestamp: minutesAgo(10) }],
  });
  const logs = new CloudWatchLogs(options);
  const stream = { logGroupName: '/shop/pay', logStreamName: 'pod-1' };
  await logs.createLogGroup({ logGroupName: stream.logGroupName });
  await logs.createLogStream(stream);
  await logs.putLogEvents({
    ...stream,
    logEvents: ['ERROR declined', `ERROR cloning with ${TOKEN}`, 'INFO fine'].map((message) => ({
      message,
      timestamp: minutesAgo(5).getTime(),
    })),
  });
  const ResultsByTime = [
    {
      TimePeriod: { Start: '2026-01-01', End: '2026-02-01' },
      Groups: [{ Keys: ['EC2'], Metrics: { UnblendedCost: { Amount: '12', Unit: 'USD' } } }],
    },
  ];
  await fetch(`${endpoint}/moto-api/static/ce/cost-and-usage-results`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ results: [{ ResultsByTime }] }),
  });
}

beforeAll(async () => {
  dir = mkdtempSync(join(tmpdir(), 'proviso-cloud-'));
  const env = {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_PROFILE: undefined,
    AWS_SESSION_TOKEN: undefined,
    AWS_CONFIG_FILE: join(dir, 'none'),
    AWS_SHARED_CREDENTIALS_FILE: join(dir, 'none'),
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  moto = await startOnFreePort((port) => ({
    name: 'moto',
    command: 'moto_server',
    args: ['-H', LOOPBACK, '-p', `${port}`],
    dir,
    ready: /Running on/,
  }));
  recorder = createServer((incoming, response) => {
    const { method, url: path, headers } = incoming;
    const entry = { body: '', authorization: headers.authorization ?? '' };
    seen.push(entry);
    incoming.on('data', (chunk) => (entry.body += chunk));
    incoming.pipe(
      request({ host: LOOPBACK, port: moto.port, method, path, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ),
    );
  }).listen(0, LOOPBACK);
  await once(recorder, 'listening');
  [lab] = await Promise.all([
    startAppWithoutCluster({
      PROVISO_CLOUD_ROLE: ROLE,
      PROVISO_CLOUD_REPOSITORIES: 'Acme/*',
      PROVISO_CLOUD_ENDPOINT: `http://${LOOPBACK}:${recorder.address().port}`,
    }),
    seed(`http://${LOOPBACK}:${moto.port}`),
  ]);
});
afterAll(async () => {
  await Promise.all([lab?.stop(), moto?.stop()]);
  recorder?.close();
  vi.unstubAllEnvs();
  rmSync(dir, { recursive: true, force: true });
});

const query = (action, parameters = {}, more = {}) =>
  lab.app.send('POST /v1/tools/cloud_query', { repository: 'acme/gitops', action, parameters, ...more });
const grant = (actions) =>
  lab.person.push('main', (read) => ({
    [CONFIG]: read(CONFIG).replace(
      /( +)maxLevel: L3\n(?: +cloudActions.*\n)?/,
      `$1maxLevel: L3\n$1cloudActions: ['${actions}']\n`,
    ),
  }));

test('an agent without the grant is refused, and AWS hears nothing', async () => {
  expect((await query('s3:ListBuckets')).body).toMatchObject({ status: 422, rule: 'out-of-scope' });
  await grant('ec2:*');
  expect((await query('s3:ListBuckets')).body.remedy).toContain('`ec2:DescribeInstances`');
  await grant('*');
  expect(seen).toEqual([]);
});

test.each([
  ['an unlisted action', 'ec2:DescribeVolumes', {}, {}, /which is unknown/],
  ['an unlisted parameter', 'ec2:DescribeInstances', { DryRun: true }, {}, /unknown key `DryRun`/],
  ['a nested one', 'ec2:DescribeInstances', { Filters: [{ Name: 'a', Values: ['b'], More: 1 }] }, {}, /More/],
  ["another action's", 's3:ListBuckets', { Bucket: 'receipts-1' }, {}, /unknown key `Bucket`/],
  ['a path for a bucket', 's3:GetBucketLocation', { Bucket: 'receipts-1/key' }, {}, /bucket's name/],
  ['a bad region', 's3:ListBuckets', {}, { region: 'Frankfurt' }, /must be a region/],
  ['a bad cursor', 's3:ListBuckets', {}, { cursor: 'x' }, /nextCursor/],
])('%s is refused, and AWS hears nothing', async (_name, action, parameters, more, detail) => {
  expect((await query(action, parameters, more)).body).toMatchObject({
    status: 400,
    detail: expect.stringMatching(detail),
  });
  expect(seen).toEqual([]);
});

const CASES = [
  ['ec2:DescribeInstances', {}, { State: 'running', Tags: { Name: 'web', db_password: '[redacted]' } }],
  [
    'ec2:DescribeSecurityGroups',
    { Filters: [{ Name: 'group-name', Values: ['admin'] }] },
    { Ingress: [{ FromPort: 22, Peers: ['10.0.0.0/8'] }] },
  ],
  ['s3:ListBuckets', {}, { Name: 'receipts-0' }],
  ['s3:GetBucketLocation', { Bucket: 'receipts-1' }, { Region: 'us-east-1' }],
  ['rds:DescribeDBInstances', { DBInstanceIdentifier: 'orders' }, { Engine: 'postgres' }],
  [
    'cloudwatch:GetMetricData',
    {
      StartTime: minutesAgo(60),
      EndTime: minutesAgo(0),
      MetricDataQueries: [{ Id: 'a', MetricStat: { Metric, Period: 300, Stat: 'Sum' } }],
    },
    { Values: [7] },
  ],
  [
    'logs:FilterLogEvents',
    { logGroupName: '/shop/pay', startTime: minutesAgo(60) },
    { message: 'ERROR declined' },
  ],
  [
    'ce:GetCostAndUsage',
    {
      TimePeriod: { Start: '2026-01-01', End: '2026-02-01' },
      Granularity: 'MONTHLY',
      Metrics: ['UnblendedCost'],
    },
    { Start: '2026-01-01', Keys: ['EC2'] },
  ],
] as const;

test.each(CASES)('%s runs in a session of its own', async (action, parameters, item) => {
  seen.length = 0;
  const { body } = await query(action, parameters);
  expect(body).toHaveProperty('items');
  expect(body.items[0]).toMatchObject(item);
  expect(JSON.stringify(body)).not.toContain('CANARY');
  const assumed = Object.fromEntries(new URLSearchParams(seen[0].body));
  expect(assumed).toMatchObject({
    RoleArn: ROLE,
    DurationSeconds: '900',
    'Tags.member.1.Key': 'proviso-agent',
    'Tags.member.1.Value': 'sre-agent',
  });
  const shipped = JSON.parse(readFileSync(projectPath('deploy/iam/cloud-query-policy.json'), 'utf8'));
  expect(shipped.Statement[0].Action).toHaveLength(CASES.length);
  expect(shipped.Statement[0].Action).toContain(JSON.parse(assumed.Policy).Statement[0].Action);
  expect(seen.map(({ authorization }) => authorization.includes('=testing/'))).toEqual([true, false]);
});

test('those are all the actions, and each is described', async () => {
  expect(cloudActionSchema.options).toEqual(CASES.map(([action]) => action));
  const { paths } = (await lab.app.send('GET /openapi.json')).body;
  expect(JSON.stringify(paths['/v1/tools/cloud_query'])).toContain('DBInstanceIdentifier');
});

test('a long list comes in pages', async () => {
  const first = (await query('s3:ListBuckets')).body;
  const second = (await query('s3:ListBuckets', {}, { cursor: first.nextCursor })).body;
  expect([first.items.length, second.items.length, second.nextCursor]).toEqual([20, 5, null]);
  expect(new Set([...first.items, ...second.items].map(({ Name }) => Name)).size).toBe(25);
});

test('what AWS lacks is said so', async () => {
  expect((await query('s3:GetBucketLocation', { Bucket: 'absent' })).status).toBe(404);
  expect((await query('ec2:DescribeInstances', {}, { region: 'eu-west-1' })).body.items).toEqual([]);
});

test('a filter cannot test what was redacted, and logs need their own grant', async () => {
  const matching = async (filterPattern) =>
    (await query('logs:FilterLogEvents', { logGroupName: '/shop/pay', filterPattern })).body;
  expect((await matching('ERROR')).items.map(({ message }) => message)).toEqual([
    'ERROR declined',
    'ERROR cloning with [redacted]',
  ]);
  expect((await matching('ghp_CANARY')).items).toEqual([]);
  await lab.person.push('main', (read) => ({ [CONFIG]: read(CONFIG).replace('logs: true', 'logs: false') }));
  seen.length = 0;
  expect((await matching('ERROR')).detail).toContain('not granted `logs`');
  expect(seen).toEqual([]);
});

test('nothing is tried for another repository, or without a role', async () => {
  seen.length = 0;
  const { settings } = lab.app;
  for (const cloud of [{ ...settings.cloud, repositories: ['acme/other'] }, undefined]) {
    settings.cloud = cloud;
    expect((await query('s3:ListBuckets')).body.rule).toBe('facts-unavailable');
  }
  expect(seen).toEqual([]);
});
