import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { strategicMerge } from '../../src/intent/strategic-merge.ts';
import { object, workload } from '../support/manifests.ts';

function byKubectl(target, patch, type = 'strategic') {
  const args = ['patch', '--local', '-f', '-', '-o', 'json', '--type', type, '-p', JSON.stringify(patch)];
  const env = { PATH: process.env.PATH };
  return JSON.parse(execFileSync('kubectl', args, { input: JSON.stringify(target), env, encoding: 'utf8' }));
}

function unordered(value) {
  if (Array.isArray(value)) return new Set(value.map(unordered));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, unordered(child)]));
}

const [A, B, C] = ['A', 'B', 'C'].map((name) => ({ name, value: name }));
const web: any = workload('web', {
  container: {
    env: [A, B],
    args: ['a'],
    ports: [{ containerPort: 80 }],
    volumeMounts: [{ name: 'v', mountPath: '/v' }],
  },
  pod: { volumes: [{ name: 'v', emptyDir: {} }], tolerations: [{ key: 'a' }], nodeSelector: { a: 'b' } },
  spec: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } } },
});
web.metadata.finalizers = ['a', 'b'];
const inPod = (spec) => ({ spec: { template: { spec } } });
const inContainer = (fields) => inPod({ containers: [{ name: 'app', ...fields }] });
const envOf = (merged) => merged.spec.template.spec.containers[0].env;
const cronJob = object(
  'CronJob',
  'job',
  { spec: { jobTemplate: { spec: { template: web.spec.template } } } },
  'shop',
  'batch/v1',
);
const budget = object(
  'PodDisruptionBudget',
  'web',
  { spec: { selector: web.spec.selector } },
  'shop',
  'policy/v1',
);

test.each<any>([
  ['null', web, { spec: { replicas: null, paused: true } }],
  ['items by key', web, inContainer({ env: [{ name: 'B', value: 'x' }, C], ports: [{ containerPort: 81 }] })],
  ['a mount', web, inContainer({ volumeMounts: [{ mountPath: '/v', readOnly: true }] })],
  ['a sidecar', web, inPod({ containers: [{ name: 'side', image: 'side' }] })],
  ['a list without a key', web, inPod({ tolerations: [{ key: 'b' }] })],
  ['deleting an item', web, inContainer({ env: [{ name: 'A', $patch: 'delete' }] })],
  ['replacing a list', web, inContainer({ env: [C, { $patch: 'replace' }] })],
  ['replacing a map', web, inPod({ nodeSelector: { $patch: 'replace', c: 'd' } })],
  ['deleting a map', web, inPod({ nodeSelector: { $patch: 'delete' } })],
  ['retained keys', web, { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } }],
  [
    'an item’s retained keys',
    web,
    inPod({ volumes: [{ $retainKeys: ['name', 'secret'], name: 'v', secret: { secretName: 's' } }] }),
  ],
  ['a set', web, { metadata: { finalizers: ['b', 'c'] } }],
  ['deleting from a set', web, { metadata: { '$deleteFromPrimitiveList/finalizers': ['a'] } }],
  ['null in a new map', web, inContainer({ resources: { limits: { cpu: '1', memory: null } } })],
  ['a CronJob', cronJob, { spec: { jobTemplate: inContainer({ env: [C] }) } }],
  [
    'a Service',
    object('Service', 'web', { spec: { ports: [{ port: 80 }] } }),
    { spec: { ports: [{ port: 81 }] } },
  ],
  ['a budget’s selector', budget, { spec: { selector: { matchLabels: { c: 'd' } } } }],
])('%s: as kubectl, and the arguments stay as they were', (_name, target, patch) => {
  const before = structuredClone([target, patch]);
  expect(unordered(strategicMerge(target, patch))).toEqual(unordered(byKubectl(target, patch)));
  expect([target, patch]).toEqual(before);
});

test('a new item goes last, unless the order is given', () => {
  expect(envOf(strategicMerge(web, inContainer({ env: [C, B] })))).toEqual([A, B, C]);
  const patch = inContainer({
    env: [C],
    '$setElementOrder/env': [{ name: 'B' }, { name: 'C' }, { name: 'A' }],
  });
  expect(strategicMerge(web, patch)).toEqual(byKubectl(web, patch));
});

test('a custom resource takes a JSON merge patch, apart from a Rollout’s pod template', () => {
  const patch = { ...inContainer({ env: [C] }), metadata: { finalizers: ['c'], namespace: null } };
  const custom = { ...web, apiVersion: 'gateway.networking.k8s.io/v1' };
  expect(strategicMerge(custom, patch)).toEqual(byKubectl(custom, patch, 'merge'));
  expect(() => strategicMerge(custom, { spec: { $patch: 'replace' } })).toThrow('JSON merge patch');
  const rollout = strategicMerge({ ...web, apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' }, patch);
  expect([envOf(rollout), rollout.metadata.finalizers]).toEqual([[A, B, C], ['c']]);
});

test('`__proto__` is an ordinary key', () => {
  const merged = strategicMerge(web, JSON.parse('{"spec": {"__proto__": {"polluted": 1}}}'));
  expect(Object.keys(merged.spec!)).toContain('__proto__');
  expect([(merged.spec as any).polluted, ({} as any).polluted]).toEqual([undefined, undefined]);
});

test.each<any>([
  [inContainer({ env: [{ value: 'x' }] }), 'containers[0].env[0]` needs its merge key `name`'],
  [{ spec: { $patch: 'remove' } }, 'spec.$patch` must be'],
  [{ spec: { $retain: [] } }, 'spec.$retain` is not a known directive'],
  [{ spec: { $retainKeys: ['template'], replicas: 1 } }, 'spec.replicas` is set'],
  [inPod({ tolerations: [{ key: 'a', $patch: 'delete' }] }), 'replaced whole'],
  [{ metadata: null }, 'in place'],
])('a bad patch is refused with its path (%#)', (patch, message) => {
  expect(() => strategicMerge(web, patch)).toThrow(
    expect.objectContaining({ code: 'bad-intent', message: expect.stringContaining(message) }),
  );
});
