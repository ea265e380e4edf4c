import { expect, test } from 'vitest';
import { merged } from '../../src/util/json-edit.ts';
import { targetAt } from '../../src/model/target.ts';
import { chart, config, setValues } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { autoscaler, claim, judged, service, storage, withMetadata } from '../support/in-memory.ts';
import { change, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const levelOf = (before, after, options?) => judged(before, after, options).verdict.level;
const web = (options?) => workload('web', options);
const container = (fields) => web({ container: fields });
const security = (securityContext) => container({ securityContext });
const pod = (fields) => web({ pod: fields });
const volume = (source) => pod({ volumes: [{ name: 'v', ...source }] });
const podMetadata = (metadata) => merged(web(), { spec: { template: { metadata } } });

test.each<any>([
  ['L3', 'a privileged container', security({ privileged: true })],
  ['L3', 'a capability', security({ capabilities: { add: ['SYS_ADMIN'] } })],
  ['L3', 'root', security({ runAsUser: 0 })],
  ['L3', 'leave to be root', security({ runAsNonRoot: false })],
  ['L3', 'an SELinux type', security({ seLinuxOptions: { type: 'spc_t' } })],
  ['L3', 'no seccomp', security({ seccompProfile: { type: 'Unconfined' } })],
  [
    'L3',
    'a privileged init container',
    pod({ initContainers: [{ name: 'i', securityContext: { privileged: true } }] }),
  ],
  ['L3', 'a host port', container({ ports: [{ containerPort: 80, hostPort: 80 }] })],
  ['L3', "the host's network", pod({ hostNetwork: true })],
  ['L3', "the host's processes", pod({ hostPID: true })],
  ['L3', 'a host path', volume({ hostPath: { path: '/' } })],
  ['L3', 'an NFS share', volume({ nfs: { server: 'files', path: '/' } })],
  ['L3', 'a storage driver', volume({ csi: { driver: 'secrets-store.csi.k8s.io' } })],
  ['L3', 'a projected token', volume({ projected: { sources: [{ serviceAccountToken: { path: 't' } }] } })],
  ['L3', 'a service account', pod({ serviceAccountName: 'admin' })],
  ['L3', 'a service account by its old key', pod({ serviceAccount: 'admin' })],
  ['L3', 'a named node', pod({ nodeName: 'control-1' })],
  ['L3', 'a toleration of everything', pod({ tolerations: [{ operator: 'Exists' }] })],
  ['L3', 'the control plane', pod({ tolerations: [{ key: 'node-role.kubernetes.io/control-plane' }] })],
  ['L3', "the system's priority", pod({ priorityClassName: 'system-node-critical' })],
  ['L3', 'a runtime', pod({ runtimeClassName: 'runc' })],
  ['L3', 'host aliases', pod({ hostAliases: [{ ip: '192.0.2.1', hostnames: ['db'] }] })],
  ['L3', 'a cloud role', podMetadata({ annotations: { 'iam.amazonaws.com/role': 'admin' } })],
  ['L3', 'leaving the mesh', podMetadata({ labels: { 'sidecar.istio.io/inject': 'false' } })],
  [
    'L3',
    'no AppArmor for a container named docs',
    podMetadata({ annotations: { 'container.apparmor.security.beta.kubernetes.io/docs': 'unconfined' } }),
  ],
  [
    'L3',
    'a sync option',
    withMetadata(web(), { annotations: { 'argocd.argoproj.io/sync-options': 'Force=true' } }),
  ],
  ['L2', 'a variable', container({ env: [{ name: 'MODE', value: 'Unconfined' }] })],
  ['L2', 'a probe', container({ readinessProbe: { httpGet: { port: 80 } } })],
  ['L2', 'scratch space', volume({ emptyDir: {} })],
  ['L2', 'spot nodes', pod({ nodeSelector: { pool: 'spot' }, tolerations: [{ key: 'spot' }] })],
  ['L2', 'a sidecar', pod({ initContainers: [{ name: 'log', image: 'log:1', restartPolicy: 'Always' }] })],
  ['L2', 'scraping', podMetadata({ annotations: { 'prometheus.io/scrape': 'true' } })],
])('%s for %s, whether it is patched in or comes with a new workload', (level, _name, after) => {
  expect([levelOf(web(), after), levelOf([], after)]).toEqual([level, level]);
});

const annotated = (one, key) => [one, withMetadata(one, { annotations: { [key]: 'x' } })];
const CHART = {
  creationTimestamp: null,
  labels: { 'app.kubernetes.io/instance': 'a', 'helm.sh/chart': 'a-1' },
};
const hostMount = (readOnly) =>
  web({
    pod: { volumes: [{ name: 'v', hostPath: { path: '/' } }] },
    container: { volumeMounts: [{ name: 'v', mountPath: '/host', readOnly }] },
  });
const set = (replicas, policy = {}) =>
  workload('db', {
    kind: 'StatefulSet',
    replicas,
    spec: { volumeClaimTemplates: [storage('1Gi')], persistentVolumeClaimRetentionPolicy: policy },
  });
const SHRINKS = { whenScaled: 'Delete' };
const dbPolicy = object(
  'NetworkPolicy',
  'db',
  {
    spec: {
      podSelector: { matchLabels: { app: 'db' } },
      ingress: [{ from: [{ podSelector: { matchLabels: { role: 'admin' } } }] }],
    },
  },
  'shop',
  'networking.k8s.io/v1',
);
const hooked = (name) =>
  withMetadata(object('ConfigMap', name), { annotations: { 'helm.sh/hook': 'pre-install' } });

test.each<any>([
  ['L1', 'a label', web(), withMetadata(web(), { labels: { tier: 'front' } })],
  ['L1', "a Service's owner", ...annotated(service('web'), 'example.com/owner')],
  [
    'L3',
    'a load balancer annotation',
    ...annotated(service('web'), 'service.beta.kubernetes.io/aws-load-balancer-scheme'),
  ],
  ['L3', "an unheard-of controller's annotation", ...annotated(service('web'), 'lb.example.com/public')],
  [
    'L3',
    "a service account's role",
    ...annotated(object('ServiceAccount', 'web'), 'eks.amazonaws.com/role-arn'),
  ],
  ['L3', 'another application', web(), withMetadata(web(), CHART)],
  ['L3', 'a finalizer', web(), withMetadata(web(), { finalizers: ['a/b'] })],
  ['L2', "a chart's new ConfigMap", [], withMetadata(object('ConfigMap', 'a'), CHART)],
  [
    'L2',
    "a chart's new workload",
    [],
    withMetadata(security({ runAsNonRoot: true, allowPrivilegeEscalation: false }), CHART),
  ],
  ['L2', 'a generated ConfigMap under a new hash', hooked('a-2222222222'), hooked('a-4444444444')],
  ['L2', "an autoscaler's bounds", autoscaler('web', 2, 4), autoscaler('web', 2, 5)],
  ['L3', "a Service's selector", service('web'), service('web', { selector: { app: 'api' } })],
  ['L3', "a workload's selector", web(), web({ spec: { selector: { matchLabels: { a: 'b' } } } })],
  [
    'L3',
    'pods that leave their Service',
    [web(), service('web')],
    [podMetadata({ labels: { app: 'x' } }), service('web')],
  ],
  [
    'L3',
    'pods that a NetworkPolicy now lets in',
    [web(), dbPolicy],
    [podMetadata({ labels: { role: 'admin' } }), dbPolicy],
  ],
  [
    'L3',
    "a new workload behind another's Service",
    [web(), service('web')],
    [web(), service('web'), withMetadata(web(), { name: 'twin' })],
  ],
  ['L2', 'a new workload behind an empty Service', service('web'), [web(), service('web')]],
  ['L3', 'a restriction dropped', security({ runAsNonRoot: true }), web()],
  ['L3', 'a host path made writable', hostMount(true), hostMount(false)],
  [
    'L3',
    'a claim swapped for scratch space',
    volume({ persistentVolumeClaim: { claimName: 'db' } }),
    volume({ emptyDir: {} }),
  ],
  ['L3', 'a token Secret', [], object('Secret', 'a', { type: 'kubernetes.io/service-account-token' })],
  ['L3', 'an unknown kind', [], object('Widget', 'a', {}, 'shop', 'example.com/v1')],
  ['L3', 'a deleted workload', web(), []],
  ['L4', 'a renamed claim', claim('a'), claim('b')],
  ['L4', 'a deleted snapshot', object('VolumeSnapshot', 'a', {}, 'shop', 'snapshot.storage.k8s.io/v1'), []],
  ['L4', 'a deleted Namespace', object('Namespace', 'shop', {}, null), []],
  ['L2', 'a StatefulSet that shrinks and keeps its claims', set(3), set(2)],
  ['L4', 'one that deletes them', set(3, SHRINKS), set(2, SHRINKS)],
  ['L4', 'the same by dropping its count', set(3, SHRINKS), set(null, SHRINKS)],
  [
    'L4',
    'the same through its autoscaler',
    [set(null, SHRINKS), autoscaler('db', 2, 5, 'StatefulSet')],
    [set(null, SHRINKS), autoscaler('db', 2, 2, 'StatefulSet')],
  ],
])('%s for %s', (level, _name, before, after) => {
  expect(levelOf(before, after)).toBe(level);
});

const PRIVILEGED = { securityContext: { privileged: true } };
const adding = (...add) => ({ container: { securityContext: { capabilities: { add } } } });

test.each<any>([
  ['L3', 'is privileged', { container: PRIVILEGED }],
  ['L3', "shares the node's processes", { pod: { hostPID: true } }],
  ['L3', 'may administer the system', adding('SYS_ADMIN')],
  [
    'L3',
    'mounts a host path',
    {
      pod: { volumes: [{ name: 'v', hostPath: { path: '/' } }] },
      container: { volumeMounts: [{ name: 'v' }] },
    },
  ],
  ['L2', 'adds ordinary capabilities back', adding('CHOWN', 'SETUID')],
  ['L2', 'only follows a privileged one', { pod: { initContainers: [{ name: 'sysctl', ...PRIVILEGED }] } }],
])('%s for what runs in a container that %s, and L2 for its size', (level, _name, options) => {
  const own = (fields = {}, more = {}) =>
    web({ ...options, ...more, container: { ...options.container, ...fields } });
  const reader = own({ envFrom: [{ configMapRef: { name: 'script' } }] });
  const script = (run) => [reader, object('ConfigMap', 'script', { data: { run } })];
  expect([
    levelOf(own(), own({ image: 'other:1' })),
    levelOf(own(), own({ command: ['sh'] })),
    levelOf(own(), own({ env: [{ name: 'LD_PRELOAD', value: '/tmp/a.so' }] })),
    levelOf(script('a'), script('b')),
  ]).toEqual([level, level, level, level]);
  expect(levelOf(own(), own({ resources: { limits: { cpu: 1 } } }, { replicas: 3 }))).toBe('L2');
});

test('a database is L4 in production alone', () => {
  const db = (image) =>
    workload('db', { kind: 'StatefulSet', image, spec: { volumeClaimTemplates: [storage('1Gi')] } });
  const levels = ['prod', 'pre-prod'].map((environment) =>
    levelOf(db('postgres:16'), db('postgres:17'), { environment }),
  );
  expect(levels).toEqual(['L4', 'L2']);
});

test('a label does not vouch for a chart that cannot be rendered', () => {
  const opaque = [{ subject: 'A release', reason: 'its pods are unknown', target: targetAt('shop', 'shop') }];
  expect(levelOf(...(annotated(web(), 'team') as [any, any]), { findings: { opaque } })).toBe('L3');
});

test('the action has no say in the level', async () => {
  const repo = makeRepo({ 'shop/all.yaml': yaml(web(), service('front')) });
  const levels = [
    change('patch', 'web', { patch: { spec: { replicas: 3 } } }),
    change('patch', 'web', { patch: { spec: security({ privileged: true }).spec } }),
    change('set_metadata', 'front', { annotations: { team: 'pay' } }),
    change('set_metadata', 'front', { annotations: { 'networking.gke.io/load-balancer-type': 'External' } }),
    { action: 'k8s.create', manifest: workload('api') },
    { action: 'k8s.create', manifest: workload('api', { pod: { hostPID: true } }) },
  ].map(async (one) => (await propose(repo, one)).verdict.level);
  expect(await Promise.all(levels)).toEqual(['L2', 'L3', 'L1', 'L3', 'L2', 'L3']);
});

test("nor has a Helm value's name", async () => {
  const repo = makeRepo({
    ...chart(),
    ...config({ targets: [{ name: 'shop', path: 'chart', namespace: 'shop' }] }),
  });
  const levels = [
    { image: { tag: 'v2' }, config: { mode: 'fast' } },
    { extraObjects: [workload('debug', { pod: { hostNetwork: true } })] },
  ].map(async (values) => (await propose(repo, setValues(values, { target: 'shop' }))).verdict.level);
  expect(await Promise.all(levels)).toEqual(['L2', 'L3']);
});

test('the order of its labels does not change what selects a pod', () => {
  const around = [service('web'), service('front', { selector: { tier: 'front' } })];
  const labelled = (labels, image) => [
    web({ spec: { template: { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } } } }),
    ...around,
  ];
  expect(
    levelOf(
      labelled({ app: 'web', tier: 'front' }, 'web:1'),
      labelled({ tier: 'front', app: 'web' }, 'web:2'),
    ),
  ).toBe('L2');
});
