import { expect, onTestFinished, test } from 'vitest';
import { startChartRegistry } from '../../lab/chart-registry.ts';
import { eventually } from '../support/github.ts';
import { object, workload, yaml } from '../support/manifests.ts';
import { reasons, useCluster } from './support/lab.ts';
import { claim, quota, set, web } from './support/objects.ts';

const newPlace = useCluster();

const withVolume = (volume) => ({ pod: { volumes: [{ name: 'v', ...volume }] } });
const withKey = (source) => ({ container: { env: [{ name: 'A', valueFrom: source }] } });
const settings = (data) => object('ConfigMap', 'settings', { data });

test.each([
  ['ConfigMap `new`', withVolume({ configMap: { name: 'new' } }), object('ConfigMap', 'new')],
  [
    'key `b` of ConfigMap `settings`',
    withKey({ configMapKeyRef: { name: 'settings', key: 'b' } }),
    settings({ b: '' }),
  ],
  ['ServiceAccount `new`', { pod: { serviceAccountName: 'new' } }, object('ServiceAccount', 'new')],
  ['PersistentVolumeClaim `new`', withVolume({ persistentVolumeClaim: { claimName: 'new' } }), claim('new')],
])('%s is missed, unless the same change brings it', async (what, reader, needed) => {
  const place = await newPlace();
  await place.apply([settings({ a: '' })]);
  await place.deploy([web(2)]);
  const { facts } = await place.check([web(2, 1, {}, reader)]);
  expect(reasons(facts.obstacles)).toContain(`${what} will not exist`);
  expect((await place.check([needed, web(2, 2, {}, reader)])).facts.obstacles).toEqual([]);
});

test('a Secret is unknown to CI, missed by an identity that may read it, and present if Git has it', async () => {
  const place = await newPlace();
  const reader = (name) => web(2, 1, {}, withKey({ secretKeyRef: { name, key: 'pin' } }));
  await place.deploy([web(2), object('Secret', 'in-git', { stringData: { pin: '1' } })]);
  const kept = object('Secret', 'in-git', { stringData: { pin: '1' } });
  const unread = (await place.check([reader('first'), kept])).facts;
  expect([unread.obstacles, reasons(unread.unknown)]).toEqual([
    [],
    [expect.stringContaining('Secret `first`')],
  ]);
  const read = await place.check([reader('second'), kept], {}, place.admin);
  expect(reasons(read.facts.obstacles)).toEqual(['key `pin` of Secret `second` will not exist']);
  expect((await place.check([reader('in-git'), kept])).facts).toMatchObject({ obstacles: [], unknown: [] });
  await place.apply([reader('in-git')]);
  expect((await place.check([reader('in-git')])).facts.obstacles).toMatchObject([{ type: 'reference' }]);
});

test("an optional reference, and a volume that a StatefulSet's own claim replaces, need nothing", async () => {
  const place = await newPlace();
  await place.deploy([]);
  const volumes = [
    { name: 'v', persistentVolumeClaim: { claimName: 'none' } },
    { name: 'w', configMap: { name: 'none', optional: true } },
  ];
  const { facts } = await place.check([
    set(1, 1, { volumeClaimTemplates: [claim('v')] }, { pod: { volumes } }),
  ]);
  expect(facts).toMatchObject({ workloads: [{ admission: 'passed' }], obstacles: [], unknown: [] });
});

test('only a listed registry is asked for an image', async () => {
  const place = await newPlace();
  const [listed, other] = await Promise.all([startChartRegistry(), startChartRegistry()]);
  for (const { stop } of [listed, other]) onTestFinished(stop);
  await listed.publish({ 'Chart.yaml': 'name: web\nversion: 1.0.0\n' });
  const host = (registry) => new URL(registry.repositoryUrl).host;
  await place.deploy([web(2)], { '.github/proviso.yml': yaml({ registries: [host(listed)] }) });
  const factsFor = async (registry, tag) =>
    (await place.check([web(2, 1, {}, { image: `${host(registry)}/charts/web${tag}` })])).facts;

  const { headers } = await fetch(`${listed.repositoryUrl}/v2/charts/web/manifests/1.0.0`);
  const digest = headers.get('docker-content-digest');
  for (const tag of [':1.0.0', `@${digest}`])
    expect(await factsFor(listed, tag)).toMatchObject({
      workloads: [{ images: [{ digest }] }],
      obstacles: [],
    });
  expect((await factsFor(listed, ':2.0.0')).obstacles).toMatchObject([{ type: 'image' }]);
  expect(await factsFor(other, ':2.0.0')).toMatchObject({ obstacles: [], unknown: [] });
  expect(other.requests).toEqual([]);
  await listed.stop();
  expect(reasons((await factsFor(listed, ':3.0.0')).unknown)).toEqual([
    expect.stringContaining('is not known'),
  ]);
});

test("a storage class's quota gives the replicas that a StatefulSet has room for", async () => {
  const place = await newPlace();
  const claims = { volumeClaimTemplates: [claim('data', { storageClassName: 'fast' })] };
  await place.deploy([set(1, 1, claims)]);
  await place.apply([quota({ 'fast.storageclass.storage.k8s.io/requests.storage': '3Gi' })]);
  await eventually(async () => expect(await place.kubectl('get', 'quota')).toContain('1Gi/3Gi'));
  expect((await place.check([set(5, 1, claims)])).facts).toMatchObject({
    workloads: [{ quotaRoom: 3, admission: 'rejected' }],
    obstacles: [{ type: 'quota', reason: expect.stringContaining('5Gi would be needed') }],
  });
});

test.each([
  ['configmaps', '3', '1/3', (name) => object('ConfigMap', name)],
  ['requests.storage', '2Gi', '0/2Gi', claim],
  ['count/deployments.apps', '2', '0/2', (name) => workload(name, { replicas: 1 })],
])('objects that each fit a quota on %s are refused together', async (entry, hard, counted, make) => {
  const place = await newPlace();
  await place.apply([quota({ [entry]: hard })]);
  await eventually(async () => expect(await place.kubectl('get', 'quota')).toContain(counted));
  place.commit([object('ServiceAccount', 'kept')]);
  const all = [object('ServiceAccount', 'kept'), ...['a', 'b', 'c'].map((name) => make(name))];
  expect((await place.check(all.slice(0, -1))).facts.obstacles).toEqual([]);
  place.commit(all.slice(0, 1));
  expect((await place.check(all)).verdict.reasons).toContainEqual({
    rule: 'quota',
    effect: 'refuse',
    message: expect.stringMatching(/^\w+ `[\w-]+\/c` would not be admitted/),
    remedy: 'Have a person raise the quota, or ask for less.',
  });
  await expect(place.apply(all)).rejects.toThrow('exceeded quota');
});

test('pods that a quota already holds back give no room', async () => {
  const place = await newPlace();
  await place.apply([quota({ pods: '2' })]);
  await eventually(async () => expect(await place.kubectl('get', 'quota')).toContain('0/2'));
  await place.apply([web(6)]);
  await eventually(async () => expect(await place.kubectl('get', 'deployment')).toContain('2/6'));
  place.commit([quota({ pods: '2' }), web(6)]);
  expect((await place.check([quota({ pods: '4' }), web(7)])).facts).toMatchObject({
    workloads: [{ quotaRoom: 4 }],
    obstacles: [{ reason: expect.stringContaining('7 would be needed') }],
  });
});
