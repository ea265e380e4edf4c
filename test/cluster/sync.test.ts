import { expect, test } from 'vitest';
import { effectsOfUpdate } from '../../src/footprint/effects/table.ts';
import { saySame } from '../../src/risk/freshness.ts';
import { check } from '../support/engine.ts';
import { annotated, fluxRoot, gist, job, storeChart, storeRelease } from '../support/gitops.ts';
import { application, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';
import { AS_FLUX, define, definition, flux, useCluster } from './support/lab.ts';
import { claim, service } from './support/objects.ts';

const newPlace = useCluster((cluster) =>
  define(
    cluster,
    definition('argoproj.io', 'Application', 'v1alpha1'),
    definition('kustomize.toolkit.fluxcd.io', 'Kustomization'),
    definition('helm.toolkit.fluxcd.io', 'HelmRelease', 'v2'),
  ),
);

/** An Application in the test's own namespace. */
function declaredIn(place, spec = {}) {
  const app = application('shop', { path: 'app' }, spec);
  const own = { ...app, metadata: { name: 'shop', namespace: 'shop' } };
  return { app: own, files: { 'argo/shop.yaml': place.text([own]) } };
}

test.each([
  ['apps/v1', 'Deployment StatefulSet DaemonSet ReplicaSet'],
  ['batch/v1', 'Job CronJob'],
  ['v1', 'Pod ReplicationController'],
])(
  'the table of effects knows every field that the server has for the workloads of %s',
  async (apiVersion, kinds) => {
    const { cluster } = await newPlace();
    const { schemas } = (
      await cluster.api.get(`/openapi/v3/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`)
    ).components;
    const leavesOf = (schema, path) => {
      const reference = schema.$ref ?? schema.allOf?.[0].$ref;
      if (reference) return leavesOf(schemas[reference.split('/').at(-1)], path);
      if (schema.items) return leavesOf(schema.items, [...path, { index: 0 }]);
      // The metadata of a template is judged by its keys.
      if (!schema.properties || path.at(-1) === 'metadata') return [path];
      return Object.entries(schema.properties).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
    };
    for (const kind of kinds.split(' ')) {
      const [, schema] = Object.entries<any>(schemas).find(([name]) => name.endsWith(`.v1.${kind}`)) ?? [];
      const changes = leavesOf(schema.properties.spec, ['spec']).map((path) => ({
        path,
        from: 'a',
        to: 'b',
      }));
      const effects = effectsOfUpdate(object(kind, 'web', {}, 'shop', apiVersion), changes);
      expect(changes.length).toBeGreaterThan(500);
      expect(
        effects.filter(({ effect }) => effect === 'unknown').map(({ path }) => JSON.stringify(path)),
      ).toEqual([]);
    }
  },
);

test("one label's sync undoes a fix by hand and brings back what is missing", async () => {
  const place = await newPlace();
  const [web, settings] = [workload('web', { replicas: 3 }), object('ConfigMap', 'settings')];
  await place.deploy([workload('web', { replicas: 3, image: 'reg.test/web:fix' }), service()]);
  place.commit([web, service(), settings], declaredIn(place).files);
  const { facts, verdict } = await place.check([web, annotated(service(), { team: 'pay' }), settings]);
  expect(facts.objects.map(({ kind, cause }) => `${kind} ${cause}`)).toEqual([
    'ConfigMap missing',
    'Deployment drift',
    'Service change',
  ]);
  expect([verdict.level, facts.affectedPods]).toEqual(['L2', 3]);
});

test('a release that is merged and not yet synced is named, and not counted', async () => {
  const place = await newPlace();
  const { app, files } = declaredIn(place);
  const all = (api, web) => [
    workload('api', { replicas: 3, image: api }),
    workload('web', { replicas: 1, image: web }),
  ];
  await place.deploy(all('api:1', 'web:2'), files);
  const applied = place.repo.git('rev-parse', 'HEAD');
  const base = place.commit(all('api:2', 'web:2'));
  const measuredAfter = async (revision) => {
    await place.apply([
      { ...app, status: { sync: { status: 'OutOfSync', revision: base }, history: [{ revision }] } },
    ]);
    place.repo.git('reset', '--hard', base);
    return (await place.check(all('api:2', 'web:1'))).facts;
  };
  const early = await measuredAfter(applied);
  expect(early).toMatchObject({ affectedPods: 1, drift: [], pending: [{ name: 'api' }] });
  expect((await measuredAfter('f'.repeat(40))).unchecked).toContainEqual(
    expect.stringContaining('earlier merge'),
  );
  await place.apply(all('api:2', 'web:2'));
  const late = await measuredAfter(base);
  expect([late.pending, saySame(early, late)]).toEqual([[], true]);
});

test('a change that the cluster already has starts no sync, and so no hook', async () => {
  const place = await newPlace();
  const all = (level) => [
    object('ConfigMap', 'settings', { data: { level } }),
    job('seed', { 'argocd.argoproj.io/hook': 'PreSync' }),
  ];
  await place.apply(all('debug').slice(0, 1));
  place.commit(all('info'), declaredIn(place).files);
  const kinds = async (level) => (await place.check(all(level))).facts.objects.map(({ kind }) => kind);
  expect([await kinds('debug'), await kinds('warn')]).toEqual([['ConfigMap'], ['ConfigMap', 'Job']]);
});

test('any commit makes Argo CD reset drift, which is measured if its own files change and named otherwise', async () => {
  const place = await newPlace();
  const { app, files } = declaredIn(place);
  await place.deploy([workload('web', { replicas: 3 })]);
  const inGit = [workload('web', { replicas: 1 })];
  const base = place.commit(inGit, files);
  const resources = [{ group: 'apps', kind: 'Deployment', name: 'web', status: 'OutOfSync' }];
  const status = { sync: { status: 'OutOfSync', revision: base }, history: [{ revision: base }], resources };
  await place.apply([{ ...app, status }]);
  const measured = async (more) => {
    place.repo.git('reset', '--hard', base);
    return (await place.check(inGit, more)).facts;
  };
  expect(await measured({ 'app/all.yaml': `# A comment\n${place.text(inGit)}` })).toMatchObject({
    affectedPods: 2,
  });
  expect((await measured({ 'README.md': 'Hello' })).unchecked).toEqual([
    expect.stringContaining('at any new commit'),
  ]);
});

test('Flux leaves alone what is marked so in the cluster', async () => {
  const place = await newPlace();
  const web = (image) => workload('web', { replicas: 1, image });
  await place.deploy(
    [annotated(web('web:fix'), { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' }), service()],
    {},
    ...AS_FLUX,
  );
  place.commit([web('web:1'), service()], { 'flux/shop.yaml': yaml(flux()) });
  const labelled = annotated(service(), { team: 'pay' });
  expect((await place.check([web('web:1'), labelled])).facts).toMatchObject({
    affectedPods: 0,
    drift: [],
    unknown: [],
  });
  expect((await place.check([web('web:2'), labelled])).facts).toMatchObject({
    affectedPods: 0,
    unknown: [{ code: 'not-applied' }],
  });
});

test('Replace=true resets a count that Git leaves out, and removes a key that was added by hand', async () => {
  const place = await newPlace();
  const all = (replicas, data) => [workload('web', { replicas }), object('ConfigMap', 'settings', { data })];
  await place.deploy([...all(3, { a: '1', b: '2' }), service()]);
  const inGit = all(null, { a: '1' });
  place.commit(
    [...inGit, service()],
    declaredIn(place, { syncPolicy: { automated: {}, syncOptions: ['Replace=true'] } }).files,
  );
  const { facts } = await place.check([...inGit, annotated(service(), { team: 'pay' })]);
  expect(facts).toMatchObject({ affectedPods: 2, drift: [{ path: 'spec.replicas' }, { path: 'data.b' }] });
});

test('a claim that was marked to stay in the cluster stays', async () => {
  const place = await newPlace();
  await place.apply([
    annotated(claim('data'), { 'argocd.argoproj.io/sync-options': 'Prune=false' }),
    service(),
  ]);
  place.commit([claim('data'), service()], declaredIn(place).files);
  expect(gist(await place.check([service()]))).toEqual(['L3', 0, 'reversible']);
});

test.each([
  [[], 'rejected'],
  [['Validate=false'], 'passed'],
])('with the sync options %j, an unknown field is %s', async (syncOptions, dryRun) => {
  const place = await newPlace();
  await place.deploy(
    [workload('web', { replicas: 0 })],
    declaredIn(place, { syncPolicy: { automated: {}, syncOptions } }).files,
  );
  const { facts } = await place.check([workload('web', { replicas: 0, container: { legacy: 'x' } })]);
  expect(facts.objects).toMatchObject([{ dryRun }]);
});

test.each([
  [{ createNamespace: true }, false],
  [{}, true],
  [{ createNamespace: true, crds: 'Skip' }, true],
])('an install with %j, into a new namespace and with a CRD of its own', async (install, isRejected) => {
  const place = await newPlace();
  const repo = makeRepo({
    ...fluxRoot(),
    ...storeChart({
      'claim.yaml': null,
      'store.yaml': yaml(
        workload('store', { namespace: null }),
        object('Thing', 'first', {}, null, 'example.test/v1'),
      ),
    }),
    'charts/store/crds/thing.yaml': yaml(definition('example.test', 'Thing')),
    'apps/settings.yaml': yaml(object('ConfigMap', 'settings', {}, place.namespace)),
  });
  const release = storeRelease({ targetNamespace: 'fresh', install })['apps/store.yaml'];
  const { facts } = await check(
    repo,
    { 'apps/store.yaml': release.replace('namespace: shop', `namespace: ${place.namespace}`) },
    place.admin,
  );
  expect(facts.objects.some(({ dryRun }) => dryRun === 'rejected')).toBe(isRejected);
});
