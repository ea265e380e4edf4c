import { expect, test } from 'vitest';
import { effectOf } from '../../src/card/effect.ts';
import { merged } from '../../src/util/json-edit.ts';
import { check, propose } from '../support/engine.ts';
import { autoscaler, judged, service, withMetadata } from '../support/in-memory.ts';
import { change, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const PODS = { matchLabels: { app: 'web' } };
const front = service('front', { selector: PODS.matchLabels });
const path = (value, name) => ({ path: value, backend: { service: { name } } });
const ingress = object(
  'Ingress',
  'shop',
  { spec: { rules: [{ host: 'shop.test', http: { paths: [path('/pay', 'front'), path('/api', 'api')] } }] } },
  'shop',
  'networking.k8s.io/v1',
);
const rule = (paths, backend) => ({
  matches: paths.map((value) => ({ path: { value } })),
  backendRefs: [backend],
});
const rules = [rule(['/a', '/b'], { name: 'front' }), rule(['/c'], { name: 'front', namespace: 'other' })];
const route = object(
  'HTTPRoute',
  'shop',
  { spec: { hostnames: ['gw.test'], rules } },
  'shop',
  'gateway.networking.k8s.io/v1',
);

test('a workload has its Services, routes, policies, budgets and autoscalers, and no others', async () => {
  const around = yaml(
    front,
    service('api'),
    ingress,
    route,
    autoscaler('web', 2, 4),
    object('NetworkPolicy', 'all', { spec: { podSelector: {} } }, 'shop', 'networking.k8s.io/v1'),
    object('PodDisruptionBudget', 'web', { spec: { selector: PODS } }, 'shop', 'policy/v1'),
  );
  const repo = makeRepo({ 'shop/web.yaml': yaml(workload('web')), 'shop/around.yaml': around });
  const { facts } = await propose(repo, change('set_image', 'web', { kind: 'Deployment', tag: 'v2' }));
  expect(facts.dependents.map(({ kind, name, relation, hosts }) => [kind, name, relation, ...hosts])).toEqual(
    [
      ['Service', 'front', 'selects'],
      ['HTTPRoute', 'shop', 'routes', 'gw.test/a', 'gw.test/b'],
      ['HorizontalPodAutoscaler', 'web', 'scales'],
      ['Ingress', 'shop', 'routes', 'shop.test/pay'],
      ['NetworkPolicy', 'all', 'restricts'],
      ['PodDisruptionBudget', 'web', 'protects'],
    ],
  );
});

const web = workload('web');
const twin = withMetadata(web, { name: 'twin' });

test.each<any>([
  ['scaled to zero', [web], [workload('web', { replicas: 0 }), front], ['Service', 'Ingress']],
  ['deleted', [web], [front], ['Service', 'Ingress']],
  ['no longer selected', [web], [web, service('front')], ['Service', 'Ingress']],
  ['deleted beside another that serves', [web, twin], [twin, front], []],
  ['without its Service', [web], [web], ['Ingress']],
])('what is stranded when a workload is %s', (_name, before, after, kinds) => {
  const { dependents } = judged([...before, front, ingress], [...after, ingress]).facts;
  expect(dependents.filter(({ stranded }) => stranded).map(({ kind }) => kind)).toEqual(kinds);
});

const settings = (mode) => object('ConfigMap', 'settings', { data: { mode } });
const reader = (name, spec = {}) =>
  workload(name, { container: { envFrom: [{ configMapRef: { name: 'settings' } }] }, spec });
const annotated = (annotations) => withMetadata(reader('web'), { annotations });
const summed = (sum, spec?) =>
  merged(reader('web', spec), {
    spec: { template: { metadata: { annotations: { 'checksum/config': sum } } } },
  });
const AUTO = { 'reloader.stakater.com/auto': 'true' };

test.each<any>([
  ['nothing', null, 0, reader('web')],
  ['a checksum', 'checksum', 2, summed('a'), summed('b')],
  ['a checksum, while paused', null, 0, summed('a', { paused: true }), summed('b', { paused: true })],
  ['Reloader', 'reloader', 2, annotated(AUTO)],
  [
    'Reloader, by name',
    'reloader',
    2,
    annotated({ 'configmap.reloader.stakater.com/reload': 'a, settings' }),
  ],
  ['Reloader, for Secrets', null, 0, annotated({ 'secret.reloader.stakater.com/auto': 'true' })],
  [
    'Reloader, but not for it',
    null,
    0,
    annotated({ ...AUTO, 'configmaps.exclude.reloader.stakater.com/reload': 'settings' }),
  ],
])('a reader with %s', (...[, restartedBy, affectedPods, before, after = before]: any[]) => {
  const { facts } = judged([settings('a'), before], [settings('b'), after]);
  expect(facts).toMatchObject({
    affectedPods,
    dependents: [{ name: 'web', relation: 'reads', restartedBy }],
  });
  expect(effectOf(facts).join().includes('old value')).toBe(restartedBy === null);
});

test("a ConfigMap's label leaves no reader with an old value", () => {
  const labelled = withMetadata(settings('a'), { labels: { team: 'pay' } });
  expect(judged([settings('a'), reader('web')], [labelled, reader('web')]).facts.dependents).toEqual([]);
});

test('a generated ConfigMap restarts its readers by its name, at L2', async () => {
  const kustomization = (mode) => ({
    'shop/kustomization.yaml': yaml({
      namespace: 'shop',
      resources: ['web.yaml'],
      labels: [{ pairs: { 'app.kubernetes.io/instance': 'shop' } }],
      configMapGenerator: [{ name: 'settings', literals: [`mode=${mode}`] }],
    }),
  });
  const repo = makeRepo({ ...kustomization('a'), 'shop/web.yaml': yaml(reader('web')) });
  expect(await check(repo, kustomization('b'))).toMatchObject({
    facts: { affectedPods: 2, undo: { kind: 'reversible' }, dependents: [{ restartedBy: 'name-hash' }] },
    verdict: { decision: 'allow', level: 'L2' },
  });
});
