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

const group = (min_size, max_size, desired_capacity, rest = {}) => ({
  min_size,
  max_size,
  desired_capacity,
  ...rest,
});
const resize = (before, after, change = {}) => updated('aws_autoscaling_group.web', before, after, change);
const machines = (amount) =>
  Array.from({ length: amount }, (_, index) => created(`aws_instance.gpu[${index}]`));
const sized = (type, path, from, to, rest = {}) =>
  updated(`${type}.a`, { ...nested(path, from), ...rest }, { ...nested(path, to), ...rest });
const template = (version, rest = {}) => group(2, 40, 30, { launch_template: [{ version }], ...rest });
const refresh = { instance_refresh: [{ strategy: 'Rolling' }] };

test.each<[string, any, string]>([
  ['a group from 3 to 4', resize(group(2, 6, 3), group(2, 6, 4)), ''],
  ['a group from 30 to 0', resize(group(20, 40, 30), group(0, 0, 0)), 'scale-to-zero max-affected-pods'],
  ['a maximum below the size', resize(group(0, 40, 3), group(0, 0, 3)), 'scale-to-zero'],
  ['a minimum above the size', resize(group(2, 90, 3), group(50, 90, 3)), 'max-affected-pods'],
  ['a group from 3 to 1', resize(group(1, 6, 3), group(1, 6, 1)), 'singleton'],
  ['a new template', resize(template('1'), template('2')), ''],
  [
    'a new template with a refresh',
    resize(template('1', refresh), template('2', refresh)),
    'max-affected-pods',
  ],
  [
    'a size known only after apply',
    resize(group(2, 6, 3), group(2, 6, null), { after_unknown: { desired_capacity: true } }),
    'approval-required',
  ],
  [
    'a new group of 100',
    created('aws_autoscaling_group.a', group(100, 200, null), { after_unknown: { desired_capacity: true } }),
    'max-affected-pods',
  ],
  ['a schedule to 0', created('aws_autoscaling_schedule.a', group(-1, -1, 0)), 'scale-to-zero'],
  ['one new instance', machines(1), ''],
  ['500 new instances', machines(500), 'max-affected-pods'],
  [
    'a new task definition for 20 tasks',
    sized('aws_ecs_service', 'task_definition', 'a:1', 'a:2', { desired_count: 20 }),
    'max-affected-pods',
  ],
  ['a node group to 0', sized('aws_eks_node_group', 'scaling_config.0.desired_size', 3, 0), 'scale-to-zero'],
  [
    '2 more nodes in each of 3 zones',
    sized('google_container_node_pool', 'node_count', 1, 3, { node_locations: ['a', 'b', 'c'] }),
    'max-affected-pods',
  ],
  [
    'a pool with no autoscaler',
    sized('azurerm_kubernetes_cluster_node_pool', 'node_count', 3, 4, { min_count: 0, max_count: 0 }),
    '',
  ],
  [
    'an autoscaler capped at 2',
    sized('aws_appautoscaling_target', 'max_capacity', 40, 2, { min_capacity: 2 }),
    'max-affected-pods',
  ],
])('%s', (_, changes, rules) => {
  expect(judged(planOf(changes)).rules.join(' ')).toBe(rules);
});

test('the card and the refusal give the numbers', () => {
  const plan = planOf(resize(group(20, 40, 30), group(0, 0, 0)));
  expect(plan.undo).toBe('disruptive');
  expect(terraformLead([factOf(plan)])[0]).toContain(
    '`aws_autoscaling_group.web` goes from 30 to 0 instances',
  );
  expect(judged(plan).reasons[1]?.message).toBe(
    'Its plan affects 30 instances; the limit is 5 (`policy.maxAffectedPods`).',
  );
  expect(rowsOf(factOf(planOf(resize(group(2, 6, 3), group(2, 600, 3))))).Capacity).toEqual([
    '`aws_autoscaling_group.web` may grow to 600 instances later',
  ]);
});

test('a sensitive size is not shown', () => {
  const plan = planOf(
    resize(group(2, 9000, 3), group(2, 9000, 4711), { after_sensitive: { desired_capacity: true } }),
  );
  expect(JSON.stringify(plan)).not.toMatch(/4711|4708/);
  expect(judged(plan).decision).toBe('needs-approval');
});

test('small steps add up, and going back does not', () => {
  const step = (from, to) => planOf(resize(group(0, 99, from), group(0, 99, to)));
  const recent = [{ number: 7, mergedAt: new Date(), facts: judged(step(10, 14)).facts }];
  expect([step(14, 18), step(14, 10)].map((plan) => judged(plan, { recent }).rules)).toEqual([['pace'], []]);
});

const deployment = (namespace, replicas, container = {}) => ({
  metadata: [{ name: 'web', namespace, labels: { app_name: 'web' }, generation: 3 }],
  spec: [
    {
      replicas: String(replicas),
      template: [
        {
          spec: [
            { host_network: false, container: [{ name: 'app', image: 'web:1', args: [], ...container }] },
          ],
        },
      ],
    },
  ],
  wait_for_rollout: true,
});
const edit = (before, after) => updated('kubernetes_deployment_v1.web', before, after);
const manifest = (apiVersion, kind, namespace, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', namespace },
  ...rest,
});

test.each<[string, any, string, string]>([
  ['2 to 3 replicas', edit(deployment('shop', 2), deployment('shop', 3)), 'L2', ''],
  [
    'a new image for 2 pods',
    edit(deployment('shop', 2), deployment('shop', 2, { image: 'web:2' })),
    'L2',
    '',
  ],
  [
    'a new image for 30 pods',
    edit(deployment('shop', 30), deployment('shop', 30, { image: 'web:2' })),
    'L2',
    'max-affected-pods',
  ],
  [
    'a new image for 1 pod',
    edit(deployment('shop', 1), deployment('shop', 1, { image: 'web:2' })),
    'L2',
    'singleton',
  ],
  [
    'running as root',
    edit(deployment('shop', 2), deployment('shop', 2, { security_context: [{ run_as_user: '0' }] })),
    'L3',
    'approval-required',
  ],
  [
    'kube-system to 0',
    edit(deployment('kube-system', 30), deployment('kube-system', 0)),
    'L2',
    'protected-namespace out-of-scope scale-to-zero max-affected-pods',
  ],
  [
    'a ClusterRole',
    created('kubernetes_cluster_role_v1.a', { metadata: [{ name: 'a' }] }),
    'L3',
    'cluster-scoped approval-required',
  ],
  [
    'a ConfigMap',
    created('kubernetes_manifest.a', { manifest: manifest('v1', 'ConfigMap', 'shop') }),
    'L2',
    '',
  ],
  [
    'a ConfigMap as YAML',
    created('kubectl_manifest.a', { yaml_body: JSON.stringify(manifest('v1', 'ConfigMap', 'other')) }),
    'L2',
    'out-of-scope',
  ],
  [
    'a claim that goes',
    deleted('kubernetes_manifest.a', { manifest: manifest('v1', 'PersistentVolumeClaim', 'shop') }),
    'L4',
    'approval-required',
  ],
  [
    'a Helm release',
    created('helm_release.a', { name: 'dns', namespace: 'kube-system' }),
    'L3',
    'protected-namespace out-of-scope approval-required',
  ],
  [
    'a part of a ConfigMap',
    created('kubernetes_config_map_v1_data.a', {
      metadata: [{ name: 'aws-auth', namespace: 'kube-system' }],
    }),
    'L3',
    'protected-namespace out-of-scope approval-required',
  ],
  [
    'a namespace known only after apply',
    created(
      'kubernetes_config_map.a',
      { metadata: [{ name: 'a' }] },
      { after_unknown: { metadata: [{ namespace: true }] } },
    ),
    'L3',
    'out-of-scope approval-required',
  ],
])('Kubernetes: %s', (_, change, level, rules) => {
  const verdict = judged(planOf(change));
  expect([verdict.level, verdict.rules.join(' ')]).toEqual([level, rules]);
});

test("a plan's pods count, in each cluster that has them", () => {
  const both = ['east', 'west'].map((name) =>
    updated(`kubernetes_deployment.${name}`, deployment('shop', 2), deployment('shop', 5)),
  );
  expect(judged(planOf(both))).toMatchObject({
    facts: { affectedPods: 6, scope: { namespaces: ['shop'] } },
    rules: ['max-affected-pods'],
  });
});

test('a claim that grows does not shrink again', () => {
  const claim = (storage) => ({
    metadata: [{ name: 'a', namespace: 'shop' }],
    spec: [{ resources: [{ requests: { storage } }] }],
  });
  expect(planOf(updated('kubernetes_persistent_volume_claim_v1.a', claim('5Gi'), claim('50Gi'))).undo).toBe(
    'irreversible',
  );
});

const refreshed = (value) => ({
  desired_capacity: 30,
  tag: [{ key: 'build', value }],
  instance_refresh: [{ triggers: ['tag'] }],
});
const onCloudRun = (least, most) => ({
  template: [{ scaling: [{ min_instance_count: least, max_instance_count: most }] }],
});

test.each([
  ['aws_autoscaling_group', refreshed('a'), refreshed('b'), ['max-affected-pods']],
  [
    'aws_lambda_function',
    { reserved_concurrent_executions: -1 },
    { reserved_concurrent_executions: 0 },
    ['scale-to-zero'],
  ],
  [
    'aws_lambda_function',
    { reserved_concurrent_executions: 100 },
    { reserved_concurrent_executions: 50 },
    [],
  ],
  ['google_cloud_run_v2_service', onCloudRun(30, 100), onCloudRun(0, 2), ['max-affected-pods']],
  ['google_cloud_run_v2_service', onCloudRun(2, 100), onCloudRun(2, 0), []],
  ['google_spanner_instance', { num_nodes: 1 }, { num_nodes: 500 }, ['max-affected-pods']],
])('an update of %s from %j to %j meets the limits %j', (type, before, after, rules) =>
  expect(judged(planOf(updated(`${type}.main`, before, after))).rules).toEqual(rules),
);
