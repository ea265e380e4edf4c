import { expect, test } from 'vitest';
import { changed, created, deleted, nested, planOf, updated } from '../../support/plan-json.ts';

test.each([
  ['L1', 'aws_instance', 'tags.team'],
  ['L1', 'aws_security_group', 'tags_all.network'],
  ['L1', 'aws_athena_workgroup', 'tags.team'],
  ['L1', 'google_storage_bucket', 'labels.team'],
  ['L1', 'google_sql_database_instance', 'settings.0.user_labels.team'],
  ['L1', 'azurerm_key_vault', 'tags.team'],
  ['L1', 'kubernetes_deployment_v1', 'metadata.0.annotations.team'],
  ['L2', 'aws_instance', 'instance_type'],
  ['L2', 'aws_autoscaling_group', 'desired_capacity'],
  ['L2', 'aws_eks_node_group', 'scaling_config.0.desired_size'],
  ['L2', 'aws_db_instance', 'instance_class'],
  ['L2', 'aws_lambda_function', 'environment.0.variables.MODE'],
  ['L2', 'google_container_node_pool', 'node_count'],
  ['L2', 'azurerm_kubernetes_cluster', 'default_node_pool.0.node_count'],
  ['L2', 'kubernetes_deployment_v1', 'spec.0.template.0.metadata.0.labels.a'],
  ['L3', 'aws_security_group', 'ingress.0.from_port'],
  ['L3', 'aws_instance', 'vpc_security_group_ids'],
  ['L3', 'aws_instance', 'iam_instance_profile'],
  ['L3', 'aws_iam_role', 'max_session_duration'],
  ['L4', 'aws_s3_bucket', 'lifecycle_rule.0.expiration.0.days'],
  ['L3', 'aws_eks_cluster', 'version'],
  ['L3', 'google_compute_instance', 'tags'],
  ['L3', 'google_project_iam_member', 'role'],
  ['L3', 'azurerm_subnet', 'address_prefixes'],
  ['L3', 'kubernetes_service', 'metadata.0.annotations.lb/scheme'],
  ['L3', 'kubernetes_namespace', 'metadata.0.labels.pod-security'],
  ['L3', 'terraform_data', 'input.replicas'],
  ['L3', 'tailscale_device_tags', 'tags'],
  ['L4', 'aws_budgets_budget', 'limit_amount'],
  ['L4', 'google_project', 'billing_account'],
])('%s: an update of %s at %s', (level, type, path) => {
  expect(planOf(updated(`${type}.a`, nested(path, 'a'), nested(path, 'b'))).level).toBe(level);
});

test.each([
  ['L4', 'irreversible', 'aws_db_instance aws_s3_bucket aws_kms_key aws_eks_cluster aws_dynamodb_table'],
  [
    'L4',
    'irreversible',
    'google_bigquery_dataset google_kms_crypto_key google_container_cluster google_project',
  ],
  ['L4', 'irreversible', 'azurerm_resource_group azurerm_postgresql_flexible_server azurerm_key_vault'],
  ['L4', 'irreversible', 'kubernetes_namespace_v1 kubernetes_persistent_volume_claim'],
  ['L3', 'irreversible', 'aws_instance aws_eip terraform_data helm_release'],
  [
    'L3',
    'disruptive',
    'aws_s3_bucket_policy aws_subnet google_storage_bucket_iam_member kubernetes_deployment',
  ],
])('%s and %s: destroying %s', (level, undo, types) => {
  for (const type of types.split(' ')) {
    for (const actions of ['delete', 'create delete'])
      expect(planOf(changed(`${type}.a`, actions, {}, {})), type).toMatchObject({ level, undo });
  }
});

test('a manifest is classed by its kind', () => {
  const levelOf = (kind) =>
    planOf(
      deleted('kubernetes_manifest.a', {
        manifest: { apiVersion: kind === 'Deployment' ? 'apps/v1' : 'v1', kind, metadata: { name: 'a' } },
      }),
    ).level;
  expect(['PersistentVolumeClaim', 'Deployment'].map(levelOf)).toEqual(['L4', 'L3']);
});

test('any change to a production database is L4', () => {
  const change = updated('aws_db_instance.a', {}, { tags: { team: 'a' } });
  expect(planOf(change, { environment: 'staging' }).level).toBe('L1');
  expect(planOf(change, { environment: 'prod' }).levelCauses).toEqual([
    'changes the production database `aws_db_instance.a`',
  ]);
  expect(planOf(created('aws_db_parameter_group.a', { tags: { Environment: 'production' } })).level).toBe(
    'L4',
  );
});

test('a value that is known only after apply is a change, unless it is bookkeeping', () => {
  const levelWith = (after_unknown) =>
    planOf(updated('aws_instance.a', {}, { tags: { a: 'b' } }, { after_unknown })).level;
  expect([{ etag: true, tags: {} }, { vpc_security_group_ids: [true] }].map(levelWith)).toEqual(['L1', 'L3']);
  expect(planOf(updated('aws_iam_role.a', {}, {})).level).toBe('L3');
});

test('a disk that grows does not shrink again', () => {
  expect(planOf(updated('aws_ebs_volume.a', { size: 10 }, { size: 20 }))).toMatchObject({
    level: 'L2',
    undo: 'irreversible',
    losses: ['the smaller size of `aws_ebs_volume.a`'],
  });
});

test('the configuration classes types and addresses', () => {
  const settings = { classes: { capacity: ['terraform_*'], data: ['terraform_data.db', 'aws_instance'] } };
  const levelOf = (change) => planOf(change, { settings }).level;
  expect(levelOf(updated('terraform_data.web', { input: 1 }, { input: 2 }))).toBe('L2');
  expect(
    ['terraform_data.web', 'terraform_data.db[0]', 'aws_instance.a'].map((one) => levelOf(deleted(one))),
  ).toEqual(['L3', 'L4', 'L4']);
});

const world = { cidr_blocks: ['0.0.0.0/0'], protocol: 'tcp', from_port: 22, to_port: 22 };
const policy = (statement) => ({ policy: JSON.stringify({ Statement: { Effect: 'Allow', ...statement } }) });
const inbound = { direction: 'Inbound', access: 'Allow', source_address_prefix: 'Internet' };
const calloutsOf = (change) => planOf(change).callouts.map(({ text }) => text);

test.each<[string, any, string]>([
  ['aws_security_group', { ingress: [world] }, 'is open to the world on port 22'],
  ['aws_security_group_rule', { ...world, cidr_blocks: ['128.0.0.0/1'], to_port: 80 }, 'on ports 22-80'],
  ['aws_vpc_security_group_ingress_rule', { cidr_ipv6: '::/0', ip_protocol: '-1' }, 'on every port'],
  ['aws_db_instance', { publicly_accessible: true }, 'open to the world'],
  ['aws_s3_bucket_acl', { acl: 'public-read' }, 'open to the world'],
  ['aws_s3_bucket_policy', policy({ Principal: { AWS: '*' }, Action: 's3:GetObject' }), 'open to the world'],
  [
    'aws_iam_policy',
    policy({ Action: ['s3:*'], Resource: '*' }),
    'wildcard grant of `s3:*` on every resource',
  ],
  ['aws_iam_role', { inline_policy: [policy({ NotAction: 'iam:*' })] }, 'wildcard'],
  [
    'aws_iam_role_policy_attachment',
    { policy_arn: 'arn:aws:iam::aws:policy/AdministratorAccess' },
    'wildcard',
  ],
  [
    'google_compute_firewall',
    { source_ranges: ['0.0.0.0/0'], allow: [{ ports: ['22', '80'] }] },
    '22 and 80',
  ],
  ['google_storage_bucket_iam_member', { member: 'allUsers' }, 'open to the world'],
  ['google_project_iam_member', { role: 'roles/owner', member: 'user:a@example.com' }, '`roles/owner`'],
  [
    'azurerm_network_security_group',
    { security_rule: [{ ...inbound, destination_port_range: '3389' }] },
    '3389',
  ],
  [
    'azurerm_mssql_firewall_rule',
    { start_ip_address: '0.0.0.0', end_ip_address: '255.255.255.255' },
    'world',
  ],
  ['azurerm_role_assignment', { role_definition_name: 'Owner' }, 'wildcard'],
  ['kubernetes_cluster_role', { rule: [{ verbs: ['*'] }] }, 'wildcard'],
  ['kubernetes_service_v1', { spec: [{ type: 'LoadBalancer' }] }, 'open to the world'],
  ['kubernetes_pod', nested('spec.0.container.0.security_context.0.privileged', true), 'privileged'],
])('%s %j is called out when it is new', (type, values, words) => {
  expect(calloutsOf(created(`${type}.a`, values))).toEqual([expect.stringContaining(words)]);
  expect(planOf(created(`${type}.a`, values)).level).toBe('L3');
  expect(calloutsOf(updated(`${type}.a`, values, { ...values, tags: { a: 'b' } }))).toEqual([]);
});

test.each<[string, any]>([
  ['aws_security_group', { egress: [world], ingress: [{ ...world, cidr_blocks: ['10.0.0.0/8'] }] }],
  ['aws_security_group_rule', { ...world, type: 'egress' }],
  ['aws_route', { destination_cidr_block: '0.0.0.0/0' }],
  ['aws_s3_bucket_policy', policy({ Effect: 'Deny', Principal: '*', Action: '*' })],
  ['aws_iam_policy', policy({ Action: 'ec2:DescribeTags', Resource: '*' })],
  ['aws_iam_policy', { policy: 'not JSON' }],
  ['google_compute_firewall', { source_ranges: ['0.0.0.0/0'], deny: [{}] }],
  ['azurerm_network_security_rule', { ...inbound, access: 'Deny' }],
])('%s %j is not called out', (type, values) => {
  expect(calloutsOf(created(`${type}.a`, values))).toEqual([]);
});

test('one more port, a lost safeguard and a policy that is not known yet are called out', () => {
  const more = [world, { ...world, from_port: 80, to_port: 80 }];
  expect(
    calloutsOf([
      created('aws_iam_policy.a', {}, { after_unknown: { policy: true } }),
      updated('aws_db_instance.a', { deletion_protection: true }, { deletion_protection: false }),
      updated('aws_security_group.a', { ingress: [world] }, { ingress: more }),
    ]),
  ).toEqual([
    'is open to the world on port 80',
    'loses its deletion protection',
    'has a policy that is known only after apply',
  ]);
});
