import { expect, test } from 'vitest';
import { claim, judged, service, storage, withMetadata } from '../support/in-memory.ts';
import { object, workload } from '../support/manifests.ts';

const web = (options?) => workload('web', options);
const RECREATE = { strategy: { type: 'Recreate' } };
const volume = (policy) =>
  object('PersistentVolume', 'pv', { spec: { persistentVolumeReclaimPolicy: policy } }, null);
const bound = object('PersistentVolumeClaim', 'db', { spec: { volumeName: 'pv' } });
const set = (whenDeleted) =>
  workload('db', {
    kind: 'StatefulSet',
    spec: { volumeClaimTemplates: [storage('1Gi')], persistentVolumeClaimRetentionPolicy: { whenDeleted } },
  });
const partitioned = (image) =>
  web({
    kind: 'StatefulSet',
    replicas: 5,
    image,
    spec: { updateStrategy: { rollingUpdate: { partition: 3 } } },
  });
const balancer = service('web', { type: 'LoadBalancer' });
const job = { ...workload('migrate', { kind: 'Job', replicas: null }), apiVersion: 'batch/v1' };

test.each<any>([
  ['a new image', web(), web({ image: 'v2' }), 'reversible', 2],
  ['more pods', web(), web({ replicas: 5 }), 'reversible', 3],
  ['a deleted headless Service', service('web', { clusterIP: 'None' }), [], 'reversible', 0],
  ['a partitioned rollout', partitioned('v1'), partitioned('v2'), 'reversible', 2],
  [
    'a Service that misses its pods',
    [web(), service('web')],
    [web(), service('web', { selector: { app: 'typo' } })],
    'disruptive',
    0,
  ],
  ['no pods', web(), web({ replicas: 0 }), 'disruptive', 2],
  ['a Recreate rollout', web({ spec: RECREATE }), web({ spec: RECREATE, image: 'v2' }), 'disruptive', 2],
  ['a deleted StatefulSet', set('Retain'), [], 'disruptive', 2],
  ['a deleted Service', service('web'), [], 'disruptive', 0, 'the cluster address of Service `shop/web`'],
  [
    'a load balancer given up',
    balancer,
    service('web'),
    'disruptive',
    0,
    "the load balancer's address of Service `shop/web`",
  ],
  ['a Job', [], job, 'disruptive', 1, 'Job `shop/migrate` runs, and a revert does not undo what it did'],
  [
    'a retained claim',
    [bound, volume('Retain')],
    volume('Retain'),
    'disruptive',
    0,
    'the volume of PersistentVolumeClaim `shop/db` is retained, and must be bound again by hand',
  ],
  [
    'a claim',
    [bound, volume('Delete')],
    volume('Delete'),
    'irreversible',
    0,
    'the data of PersistentVolumeClaim `shop/db` (reclaim policy Delete)',
  ],
  [
    'a claim of unknown policy',
    bound,
    [],
    'irreversible',
    0,
    'the data of PersistentVolumeClaim `shop/db` (reclaim policy not known)',
  ],
  [
    'a larger claim',
    claim('db'),
    claim('db', '11Gi'),
    'irreversible',
    0,
    'PersistentVolumeClaim `shop/db` grows, and a claim cannot shrink again',
  ],
  ['the same size in other units', claim('db'), claim('db', '10240Mi'), 'reversible', 0],
  [
    'a StatefulSet with its claims',
    set('Delete'),
    [],
    'irreversible',
    2,
    'the claims of StatefulSet `shop/db`, which it deletes with itself',
  ],
  [
    "an operator's database",
    object('Cluster', 'db', {}, 'shop', 'postgresql.cnpg.io/v1'),
    [],
    'irreversible',
    null,
    'the data of Cluster `shop/db`',
  ],
])('undoing %s', (_name, before, after, kind, pods, ...losses) => {
  expect(judged(before, after).facts.undo).toEqual({ kind, pods, losses, lastRolloutSeconds: null });
});

test('what an operator deletes with its resource is unknown', () => {
  const { facts } = judged(object('Bucket', 'logs', {}, 'shop', 'example.com/v1'), []);
  expect(facts).toMatchObject({ undo: { kind: null }, unknown: [{ subject: 'Undo' }] });
});

test.each<any>([
  ['takes the live count into Git', { replicas: 12 }, { replicas: 12 }, 10, false],
  ['goes beyond the live count', { replicas: 14 }, { replicas: 12 }, 12, true],
  ['resets the live count', { image: 'v2' }, { replicas: 12 }, 2, true],
  ['takes the live image into Git', { image: 'hotfix' }, { image: 'hotfix' }, 2, false],
  ['resets the live image', { replicas: 3 }, { image: 'hotfix' }, 1, true],
])('the revert of a change that %s goes back to Git', (_name, after, live, pods, overwritten) => {
  const { facts } = judged(web(), web(after), { live: withMetadata(web(live), { uid: 'a' }) });
  const losses = overwritten ? ['what was set outside Git in Deployment `shop/web`'] : [];
  expect(facts).toMatchObject({ drift: [{ overwritten }], undo: { pods, losses } });
});
