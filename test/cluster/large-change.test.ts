import { expect, test } from 'vitest';
import { object, workload } from '../support/manifests.ts';
import { useCluster } from './support/lab.ts';

const newPlace = useCluster();
const numbers = (count) => Array.from({ length: count }, (_, index) => index);

test('many objects are read in one list, with the facts that reading each gives', async () => {
  const place = await newPlace();
  const services = (image) => numbers(12).map((index) => workload(`web-${index}`, { replicas: 1, image }));
  await place.deploy(services('web:1'));
  await place.kubectl('scale', 'deployment/web-3', '--replicas=0');
  const [old, next] = [services('web:1'), services('web:2')];
  const alone = await place.check(old.with(5, next[5]));

  place.commit(old);
  const before = place.cluster.auditEvents().length;
  const { facts } = await place.check([...next, workload('new', { replicas: 1 })]);
  const reads = place.cluster
    .auditEvents()
    .slice(before)
    .filter(({ user, verb }) => user.username === place.cluster.usernames.ci && /get|list/.test(verb))
    .map(({ objectRef }) => objectRef?.resource);
  expect(reads.filter((resource) => /deployments|replicasets/.test(resource))).toEqual([
    'deployments',
    'replicasets',
  ]);
  const named = (name) => facts.workloads.find((one) => one.name === name);
  expect(named('web-5')).toEqual(alone.facts.workloads[0]);
  expect(named('web-3').replicas).toEqual({ from: 0, to: 1 });
  expect(facts.objects.filter(({ action }) => action === 'create')).toMatchObject([{ name: 'new' }]);
});

test('a list that the server cuts short makes no object seem absent', async () => {
  const place = await newPlace();
  const maps = (value) => numbers(10).map((index) => object('ConfigMap', `z-${index}`, { data: { value } }));
  const path = `/api/v1/namespaces/${place.namespace}/configmaps`;
  await Promise.all(
    numbers(200).map((index) => place.cluster.api.create(path, { metadata: { name: `a-${index}` } })),
  );
  await place.deploy(maps('one'));
  const { facts } = await place.check(maps('two'));
  expect(facts.objects.map(({ action, dryRun }) => `${action} ${dryRun}`)).toEqual(
    Array(10).fill('update passed'),
  );
});
