import { expect, test } from 'vitest';
import { terraformLead } from '../../../src/card/terraform.ts';
import {
  created,
  deleted,
  factOf,
  judged,
  nested,
  planOf,
  rowsOf,
  updated,
} from '../../support/plan-json.ts';

const update = (type, path, from, to, change = {}) =>
  updated(`${type}.a`, nested(path, from), nested(path, to), change);

test.each<[string | null, string, string, string, any, any]>([
  ['irreversible', 'grows', 'aws_instance', 'root_block_device.0.volume_size', 100, 4000],
  ['reversible', '', 'aws_instance', 'root_block_device.0.iops', 3000, 4000],
  ['disruptive', 'interrupts', 'aws_instance', 'instance_type', 'm5.large', 'm5.xlarge'],
  ['irreversible', 'expires', 'aws_cloudwatch_log_group', 'retention_in_days', 3653, 1],
  ['irreversible', 'expires', 'aws_cloudwatch_log_group', 'retention_in_days', 0, 30],
  ['reversible', '', 'aws_cloudwatch_log_group', 'retention_in_days', 30, 365],
  ['reversible', '', 'aws_cloudwatch_log_group', 'retention_in_days', 30, 0],
  ['irreversible', 'expires interrupts', 'aws_db_instance', 'backup_retention_period', 7, 0],
  ['disruptive', 'interrupts', 'aws_db_instance', 'backup_retention_period', 0, 7],
  ['reversible', '', 'aws_db_instance', 'backup_retention_period', 1, 7],
  ['irreversible', 'upgrades interrupts', 'aws_db_instance', 'engine_version', '15.4', '16.1'],
  ['irreversible', 'expires', 'aws_sqs_queue', 'message_retention_seconds', 345_600, 60],
  ['irreversible', 'expires', 'aws_dynamodb_table', 'ttl.0.enabled', false, true],
  ['irreversible', 'expires', 'aws_dynamodb_table', 'point_in_time_recovery.0.enabled', true, false],
  ['disruptive', 'interrupts', 'aws_lambda_function', 'reserved_concurrent_executions', -1, 0],
  ['irreversible', 'expires', 'google_pubsub_subscription', 'message_retention_duration', '604800s', '600s'],
  ['irreversible', 'locks', 'google_storage_bucket', 'retention_policy.0.is_locked', false, true],
  ['irreversible', 'grows', 'google_sql_database_instance', 'settings.0.disk_size', 10, 20],
  ['irreversible', 'grows interrupts', 'azurerm_linux_virtual_machine', 'os_disk.0.disk_size_gb', 30, 64],
  ['reversible', '', 'aws_athena_workgroup', 'tags.team', 'a', 'b'],
  ['reversible', '', 'terraform_data', 'input.size', 1, 2],
  [null, 'unknown', 'aws_ebs_volume', 'size', 20, 10],
  [null, 'unknown', 'aws_instance', 'hibernation', false, true],
  [null, 'unknown', 'vendor_widget', 'colour', 'red', 'blue'],
])('%s, "%s": %s at %s from %j to %j', (undo, effects, type, path, from, to) => {
  const plan = planOf(update(type, path, from, to));
  expect([plan.undo, plan.resources[0]?.effects?.join(' ') ?? '']).toEqual([undo, effects]);
});

test('what the table lacks is named, and needs approval', () => {
  const verdict = judged(planOf(update('aws_instance', 'hibernation', false, true)));
  expect(verdict).toMatchObject({ decision: 'needs-approval', facts: { undo: { kind: null } } });
  expect(verdict.facts.unknown).toEqual([
    { subject: '`aws_instance.a`', code: 'not-modelled', reason: expect.stringContaining('`hibernation`') },
  ]);
});

test("a class in the configuration lets a type's update pass, with its undo unknown", () => {
  const plan = planOf(update('vendor_app', 'colour', 'a', 'b'), {
    settings: { classes: { capacity: ['vendor_*'] } },
  });
  expect(judged(plan)).toMatchObject({ decision: 'allow', level: 'L2', facts: { undo: { kind: null } } });
});

test('a retention that is known only after apply is unknown, and a computed address is not', () => {
  const pending = (after_unknown) => ({ after_unknown });
  expect(
    planOf(
      update('aws_cloudwatch_log_group', 'retention_in_days', 30, null, pending({ retention_in_days: true })),
    ).undo,
  ).toBeNull();
  expect(
    planOf(update('aws_instance', 'instance_type', 'a', 'b', pending({ public_ip: true }))),
  ).toMatchObject({ undo: 'disruptive', level: 'L2' });
});

test('the card says what expires, what cannot shrink and what is interrupted', () => {
  const plan = planOf([
    update('aws_cloudwatch_log_group', 'retention_in_days', 0, 30),
    update('aws_ebs_volume', 'size', 10, 20),
    update('aws_instance', 'instance_type', 'small', 'large'),
  ]);
  expect(plan.level).toBe('L4');
  expect(terraformLead([factOf(plan)])[0]).toContain(
    '`aws_cloudwatch_log_group.a` expires data for good; `aws_ebs_volume.a` cannot be shrunk again; `aws_instance.a` interrupts service.',
  );
  expect(rowsOf(factOf(plan)).Updates).toContain(
    '`aws_ebs_volume.a`: `size` `10` → `20` (irreversible; cannot be shrunk again)',
  );
});

const rule = (days, prefix = 'logs/', status = 'Enabled') => ({
  id: prefix,
  status,
  filter: [{ prefix }],
  expiration: [{ days }],
});
const archive = { status: 'Enabled', expiration: [], transition: [{ days: 30, storage_class: 'GLACIER' }] };

test.each([
  ['irreversible', 'expires sooner', [rule(90)], [rule(7)]],
  ['irreversible', 'selects more', [rule(90)], [rule(90, '')]],
  ['irreversible', 'is enabled', [rule(90, 'a', 'Disabled')], [rule(90, 'a')]],
  ['reversible', 'expires later', [rule(7)], [rule(90)]],
  ['reversible', 'is removed', [rule(7, 'a'), rule(90)], [rule(90)]],
  ['reversible', 'only archives', [rule(7)], [archive, rule(7)]],
])('%s: a lifecycle rule that %s', (undo, _, from, to) => {
  expect(planOf(update('aws_s3_bucket_lifecycle_configuration', 'rule', from, to)).undo).toBe(undo);
});

test('new lifecycle rules expire data in an old store, and none in a new one', () => {
  const policy = JSON.stringify({ rules: [{ selection: { countNumber: 5 }, action: { type: 'expire' } }] });
  expect(planOf(created('aws_ecr_lifecycle_policy.a', { repository: 'shop', policy })).undo).toBe(
    'irreversible',
  );
  expect(
    planOf(created('aws_ecr_lifecycle_policy.a', { policy }, { after_unknown: { repository: true } })).losses,
  ).toEqual([]);
});

test('what a provisioner or an unclassified new resource does is not called reversible', () => {
  const resources = [
    { address: 'terraform_data.a', mode: 'managed', provisioners: [{ type: 'local-exec' }] },
  ];
  const configuration = { root_module: { resources } };
  expect(planOf(created('terraform_data.a[0]'), { configuration })).toMatchObject({
    undo: null,
    callouts: [{ kind: 'unseen' }],
  });
  expect(['terraform_data.a', 'aws_lambda_invocation.a'].map((one) => planOf(created(one)).undo)).toEqual([
    'reversible',
    null,
  ]);
});

test('what the cost leaves out is on the card', () => {
  const costComponents = [{ monthlyCost: '16' }, { monthlyCost: null }];
  const infracost = {
    projects: [{ breakdown: { resources: [{ name: 'aws_lb.a', monthlyCost: '16', costComponents }] } }],
  };
  const caveatsWith = (options) =>
    rowsOf(factOf(planOf([created('aws_lb.a'), deleted('aws_subnet.a')], options))).Caveats;
  expect(caveatsWith({ infracost })).toEqual([
    'The cost leaves out the charges by usage of `aws_lb.a`',
    'The cost leaves out the savings from destroying `aws_subnet.a`',
  ]);
  expect(caveatsWith({ infracostFailure: 'it has no key' })).toEqual([
    'The cost has no prices from Infracost: it has no key',
  ]);
  expect(caveatsWith({ infracost: { projects: [{ project_name: 'a', resources: [] }] } })?.[0]).toContain(
    '`infracost scan`',
  );
});
