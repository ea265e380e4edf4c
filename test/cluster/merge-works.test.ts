import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { cardAsMarkdown } from '../../src/card/markdown.ts';
import { propose } from '../support/engine.ts';
import { eventually } from '../support/github.ts';
import { change, object, workload, yaml } from '../support/manifests.ts';
import { argo, AS_FLUX, define, definition, flux, reasons, startLab, useCluster } from './support/lab.ts';
import {
  autoscaler,
  job,
  limitRange,
  podSecurity,
  PRIVILEGED,
  scaleTargetRef,
  web,
  withMetadata,
} from './support/objects.ts';

const gadgets = (...fields) =>
  definition('example.com', 'Gadget', 'v1', {
    properties: {
      spec: {
        type: 'object',
        properties: Object.fromEntries(fields.map((one) => [one, { type: 'string' }])),
      },
    },
  });

const newPlace = useCluster(async (cluster) => {
  await define(
    cluster,
    gadgets('size'),
    definition('keda.sh', 'ScaledObject', 'v1alpha1'),
    definition('argoproj.io', 'Application', 'v1alpha1'),
    definition('kustomize.toolkit.fluxcd.io', 'Kustomization'),
  );
  for (const name of ['argocd', 'flux-system'])
    await cluster.api.create('/api/v1/namespaces', { metadata: { name } });
});
const syncedBy = (place, controller) => ({ 'sync.yaml': place.text([controller]) });
async function applyForThisTest(place, controller) {
  await place.apply([controller]);
  onTestFinished(() => place.send(['delete'], [controller]));
}
const outcomes = ({ objects }) => Object.fromEntries(objects.map(({ kind, dryRun }) => [kind, dryRun]));

test('a resource that uses a field that its CRD gains is deferred, and without the CRD rejected', async () => {
  const place = await newPlace();
  const gadget = (spec) => object('Gadget', 'one', { spec }, 'shop', 'example.com/v1');
  await place.deploy([gadgets('size'), gadget({ size: 's' })]);
  const { facts } = await place.check(
    [gadgets('size', 'colour'), gadget({ colour: 'red' })],
    {},
    place.admin,
  );
  expect(outcomes(facts)).toEqual({ CustomResourceDefinition: 'passed', Gadget: 'deferred' });
  expect(reasons(facts.unknown)).toEqual([
    expect.stringContaining('`gadgets.example.com`'),
    expect.stringContaining('`spec.colour`'),
  ]);
  const alone = await place.check([gadgets('size', 'colour'), gadget({ colour: 'blue' })], {}, place.admin);
  expect(alone.facts.objects).toMatchObject([
    { dryRun: 'rejected', note: expect.stringContaining('colour') },
  ]);
});

test.each([
  [true, { action: 'replace', dryRun: 'passed' }, [expect.stringContaining('runs again')]],
  [false, { action: 'update', dryRun: 'rejected', note: expect.stringContaining('immutable') }, []],
])("a Job's new image with Flux's force %s", async (force, fact, losses) => {
  const place = await newPlace();
  await place.deploy([job()], syncedBy(place, flux({ force })), ...AS_FLUX);
  const { facts } = await place.check([job(2)]);
  expect(facts).toMatchObject({ objects: [fact], undo: { losses } });
});

test('two Jobs with one generateName are both tried', async () => {
  const place = await newPlace();
  await place.deploy([web(1)]);
  const jobs = [1, 2].map((version) => withMetadata(job(version), { name: undefined, generateName: 'run-' }));
  const { facts } = await place.check([web(1), ...jobs]);
  expect(facts.objects.map(({ dryRun }) => dryRun)).toEqual(['passed', 'passed']);
  expect(facts.affectedPods).toBe(2);
});

test('an encrypted object is not sent, and the others are checked', async () => {
  const place = await newPlace();
  const sealed = (value) =>
    object('ConfigMap', 'sealed', { data: { pin: `ENC[AES256_GCM,data:${value}]` }, sops: { mac: value } });
  await place.deploy([web(1)]);
  place.commit([web(1), sealed('a')], syncedBy(place, flux({ decryption: { provider: 'sops' } })));
  const { facts } = await place.check([web(2), sealed('b')]);
  expect(outcomes(facts)).toEqual({ ConfigMap: 'deferred', Deployment: 'passed' });
  expect(reasons(facts.unknown)).toEqual([expect.stringContaining('encrypted')]);
  expect(place.cluster.auditEvents().filter(({ requestURI }) => requestURI.includes('sealed'))).toEqual([]);
});

test.each([
  ['Argo CD', argo({ syncPolicy: { automated: {} } })],
  ['Flux', flux({ prune: false })],
])('with prune off in %s, a deleted workload stays', async (_name, controller) => {
  const place = await newPlace();
  await place.deploy([web(2)], syncedBy(place, controller));
  const { facts, report } = await place.check([]);
  expect(facts).toMatchObject({
    objects: [{ action: 'delete', stays: true }],
    workloads: [],
    affectedPods: 0,
  });
  expect(cardAsMarkdown(report)).toMatch(/pruning is off/);
});

test("admission's warnings are kept, and refuse nothing", async () => {
  const place = await newPlace();
  await place.deploy([podSecurity('baseline', 'warn'), web(2)]);
  const { facts } = await place.check([podSecurity('baseline', 'warn'), web(2, 1, {}, PRIVILEGED)]);
  expect(facts.objects).toMatchObject([
    { dryRun: 'passed', warnings: [expect.stringContaining('privileged')] },
  ]);
  expect(facts.obstacles).toEqual([]);
});

test.each([
  ['Pod Security', podSecurity('privileged'), podSecurity('restricted')],
  ['a LimitRange', limitRange({ max: { cpu: 2 } }), limitRange({ max: { cpu: 1 } })],
])('a pod that passes today is unknown when the same change tightens %s', async (_name, loose, tight) => {
  const place = await newPlace();
  await place.deploy([loose, web(2)]);
  const { facts } = await place.check([tight, web(2, 2)]);
  expect(facts.workloads).toMatchObject([{ admission: 'deferred' }]);
  expect(reasons(facts.unknown)).toEqual([expect.stringContaining(tight.kind)]);
});

test('an unrelated object that the refusal happens to name does not excuse a pod', async () => {
  const place = await newPlace();
  await place.deploy([podSecurity('baseline'), web(2)]);
  const described = withMetadata(podSecurity('baseline'), { annotations: { team: 'shop-team' } });
  const { facts } = await place.check([
    described,
    object('ServiceAccount', 'app'),
    web(2, 1, {}, PRIVILEGED),
  ]);
  expect(facts.obstacles).toMatchObject([{ type: 'admission' }]);
});

test.each([
  autoscaler(2, 8),
  object(
    'ScaledObject',
    'web',
    { spec: { scaleTargetRef, minReplicaCount: 2, maxReplicaCount: 8 } },
    'shop',
    'keda.sh/v1alpha1',
  ),
])('a $kind that only the cluster has owns the count', async (owner) => {
  const place = await newPlace();
  await place.deploy([web(2)]);
  await place.apply([owner]);
  const { facts, rules } = await propose(
    place.repo,
    change('scale', 'web', { namespace: place.namespace, replicas: 4 }),
    place.ci,
  );
  expect(facts.workloads).toMatchObject([{ autoscaler: { kind: owner.kind, min: 2, max: 8 } }]);
  expect(rules).toEqual(['autoscaler-conflict']);
});

test('handing the count to a new autoscaler dips to 1 first', async () => {
  const place = await newPlace();
  await place.deploy([web(4)]);
  const { facts } = await place.check([web(null), autoscaler(3, 8)]);
  expect(facts.workloads).toMatchObject([{ replicas: { from: 4, to: 3 }, minAvailable: 1 }]);
});

test.each([
  [argo(), argo({ syncPolicy: {} })],
  [argo(), argo({ syncPolicy: { automated: { enabled: false } } })],
  [flux(), flux({ suspend: true })],
])('syncing that is stopped only in the cluster is seen (%#)', async (inGit, live) => {
  const place = await newPlace();
  await place.deploy([web(2)], syncedBy(place, inGit));
  expect((await place.check([web(3)])).facts.targets).toMatchObject([{ appliedBy: { automatic: true } }]);
  await applyForThisTest(place, live);
  expect((await place.check([web(4)])).facts.targets).toMatchObject([{ appliedBy: { automatic: false } }]);
});

test('pruning that is turned on only in the cluster is seen', async () => {
  const place = await newPlace();
  await place.deploy([web(2)], syncedBy(place, flux({ prune: false })));
  await applyForThisTest(place, flux({ prune: true }));
  expect((await place.check([])).facts).toMatchObject({ objects: [{ stays: false }], affectedPods: 2 });
});

test.each([
  [['RespectIgnoreDifferences=true'], 5, false],
  [[], 2, true],
])('an ignored count with the sync options %j', async (syncOptions, to, overwritten) => {
  const place = await newPlace();
  const ignoreDifferences = [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }];
  await place.deploy(
    [web(2)],
    syncedBy(place, argo({ ignoreDifferences, syncPolicy: { automated: {}, syncOptions } })),
  );
  await place.kubectl('scale', 'deployment/web', '--replicas=5');
  expect((await place.check([web(2, 2)])).facts).toMatchObject({
    workloads: [{ replicas: { from: 5, to } }],
    drift: [{ path: 'spec.replicas', git: '2', live: '5', overwritten }],
  });
  place.commit([web(2)]);
  expect(reasons((await place.check([web(3)])).facts.unknown)).toEqual([
    expect.stringContaining('ignores `spec.replicas`'),
  ]);
});

test('each target is measured in the cluster of its context', async () => {
  const [place, far] = await Promise.all([newPlace(), startLab()]);
  onTestFinished(far.stop);
  const named = (name, file) => {
    const { clusters, users } = parse(readFileSync(file, 'utf8'));
    const contexts = [{ name, context: { cluster: name, user: name } }];
    const path = join(far.dir, name);
    writeFileSync(
      path,
      yaml({ clusters: [{ ...clusters[0], name }], users: [{ ...users[0], name }], contexts }),
    );
    return path;
  };
  const kubeconfig = `${named('near', place.ci.kubeconfig)}:${named('far', far.kubeconfigs.ci)}`;
  const text = (replicas) => place.text([workload('web', { replicas })]);
  await far.kubectl(['create', 'namespace', place.namespace]);
  await far.kubectl(['apply', '-f', '-'], text(6));
  await eventually(() => far.kubectl(['get', '-n', place.namespace, 'serviceaccount/default']));
  const targets = [
    { name: 'a', path: 'app', context: 'near' },
    { name: 'b', path: 'far', context: 'far' },
  ];
  await place.deploy([workload('web')], {
    '.github/proviso.yml': yaml({ targets }),
    'far/web.yaml': text(2),
  });
  const { facts } = await place.check(
    [workload('web', { replicas: 3 })],
    { 'far/web.yaml': text(3) },
    { kubeconfig },
  );
  expect(facts.workloads).toMatchObject([
    { target: 'a', pods: { added: 1, removed: 0 } },
    { target: 'b', pods: { added: 0, removed: 3 } },
  ]);
});
