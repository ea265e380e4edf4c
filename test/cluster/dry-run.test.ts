import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../../lab/cluster.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { cardAsMarkdown } from '../../src/card/markdown.ts';
import { check, propose } from '../support/engine.ts';
import { eventually } from '../support/github.ts';
import { application, change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

let cluster, ci, admin;
beforeAll(async () => {
  cluster = await assemble(async (own) => own(await startCluster(ownTempFolder(own, 'proviso-test-'))));
  [ci, admin] = [{ kubeconfig: cluster.kubeconfigs.ci }, { kubeconfig: cluster.kubeconfigs.admin }];
  await cluster.kubectl(['create', 'namespace', 'shop']);
});
afterAll(() => cluster?.stop());

const kubectl = (...args) => cluster.kubectl(['-n', 'shop', ...args]);
async function apply(text, ...flags) {
  await cluster.kubectl(['apply', '-f', '-', ...flags], text);
  await cluster.kubectl(['rollout', 'status', '-f', '-'], text);
}

/** A repository whose commits were applied in turn. */
async function deployed(...versions) {
  for (const text of versions) await apply(text);
  return makeRepo(...versions.map((text) => ({ 'shop/web.yaml': text })));
}

test.each([
  ['client-side', [], []],
  ['server-side', ['--server-side', '--field-manager=argocd-controller'], ['ServerSideApply=true']],
  ['by Flux, which Git does not say', ['--server-side', '--field-manager=kustomize-controller'], undefined],
])('removing `replicas` from an object applied %s drops it to 1', async (_how, flags, syncOptions) => {
  const name = `web-${flags.join('').length}`;
  await apply(deployment(name, { replicas: 3 }), ...flags);
  const argo = syncOptions && {
    'argo/shop.yaml': yaml(application('shop', { path: 'shop' }, { syncPolicy: { syncOptions } })),
  };
  const repo = makeRepo({ 'shop/web.yaml': deployment(name, { replicas: 3 }), ...argo });
  const { facts } = await check(repo, { 'shop/web.yaml': deployment(name, { replicas: null }) }, ci);
  expect(facts.objects).toMatchObject([{ dryRun: 'passed' }]);
  expect(facts.workloads).toMatchObject([
    { replicas: { from: 3, to: 1 }, pods: { replaced: 0, removed: 2 } },
  ]);
});

test('only the changed object is sent, and live drift counts', async () => {
  const repo = await deployed(deployment('drifted'));
  repo.commit({ 'shop/other.yaml': deployment('untouched') });
  await kubectl('scale', 'deployment/drifted', '--replicas=9');
  const { facts, rules } = await propose(repo, change('set_image', 'drifted', { tag: 'v2' }), ci);
  expect(facts.workloads).toMatchObject([
    { replicas: { from: 9, to: 2 }, pods: { replaced: 2, removed: 7 }, revision: { from: 1, to: 2 } },
  ]);
  expect(rules).toEqual(['max-affected-pods']);
  expect(cluster.auditEvents().filter(({ requestURI }) => requestURI.includes('untouched'))).toEqual([]);
});

test.each([
  ['a misspelt field', [], { spec: { replicaz: 3 } }, /unknown field "spec.replicaz"/],
  ['a misspelt field, server-side', ['--server-side'], { spec: { replicaz: 3 } }, /replicaz/],
  ['a wrong type', [], { replicas: 'two' }, /int32/],
  [
    'a new selector',
    [],
    { spec: { selector: { matchLabels: { app: 'other' } } } },
    /spec.selector: .*immutable/,
  ],
])('%s is rejected, with the cause and no value from the cluster', async (_name, flags, options, cause) => {
  const name = `strict-${flags.length}`;
  await apply(deployment(name), ...flags);
  await kubectl('set', 'env', `deployment/${name}`, 'LIVE=only-in-the-cluster');
  const { report, rules } = await check(
    makeRepo({ 'shop/web.yaml': deployment(name) }),
    { 'shop/web.yaml': deployment(name, options) },
    ci,
  );
  expect(rules[0]).toBe('dry-run-rejected');
  expect(report.verdict.reasons[0].message).toMatch(cause);
  expect(JSON.stringify(report)).not.toContain('only-in-the-cluster');
});

test('what waits for a new Namespace or CRD is deferred; a misspelt one is rejected', async () => {
  const names = { kind: 'Widget', plural: 'widgets' };
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
  ];
  const crd = object(
    'CustomResourceDefinition',
    'widgets.example.com',
    { spec: { group: 'example.com', scope: 'Namespaced', names, versions } },
    null,
    'apiextensions.k8s.io/v1',
  );
  const added = [
    crd,
    object('Namespace', 'fresh', {}, null),
    object('ConfigMap', 'a', {}, 'fresh'),
    object('ConfigMap', 'b', {}, 'frsh'),
    object('Widget', 'c', {}, 'shop', 'example.com/v1'),
    object('Wodget', 'd', {}, 'shop', 'example.com/v1'),
  ];
  const { facts } = await check(
    makeRepo({ 'shop/web.yaml': deployment('web') }),
    { 'shop/new.yaml': yaml(...added) },
    admin,
  );
  expect(Object.fromEntries(facts.objects.map(({ name, dryRun }) => [name, dryRun]))).toEqual({
    'widgets.example.com': 'passed',
    fresh: 'passed',
    a: 'deferred',
    b: 'rejected',
    c: 'deferred',
    d: 'rejected',
  });
  expect(facts.unknown.filter(({ code }) => code === 'deferred').map(({ reason }) => reason)).toEqual([
    expect.stringContaining('`fresh`'),
    expect.stringContaining('`widgets.example.com`'),
  ]);
});

test("a Secret is beyond the CI identity's rights, and an admin's dry-run shows none of it", async () => {
  await kubectl('create', 'secret', 'generic', 'db', '--from-literal=live=canary-in-cluster');
  const files = {
    'shop/db.yaml': yaml(object('Secret', 'db', { type: 'other', stringData: { pin: 'canary-in-git' } })),
  };
  const reports = [await check(makeRepo({}), files, ci), await check(makeRepo({}), files, admin)];
  expect(reports.map(({ facts, verdict }) => [facts.objects[0].dryRun, verdict.decision])).toEqual([
    ['deferred', 'needs-approval'],
    ['rejected', 'refuse'],
  ]);
  expect(JSON.stringify(reports) + reports.map(({ report }) => cardAsMarkdown(report)).join()).not.toMatch(
    /canary|Y2FuYXJ5/,
  );
});

test('an octal mode reaches the server as a number, and a deletion is a dry-run too', async () => {
  const text = deployment('modes', {
    pod: { volumes: [{ name: 'v', configMap: { name: 'c', defaultMode: 420 } }] },
  });
  const repo = await deployed(text);
  const { facts } = await check(
    repo,
    { 'shop/web.yaml': text.replace('420', '0644').replace('replicas: 2', 'replicas: 3') },
    ci,
  );
  expect(facts.workloads).toMatchObject([{ pods: { replaced: 0, added: 1 } }]);
  expect((await check(repo, { 'shop/web.yaml': '# gone\n' }, ci)).facts.objects).toMatchObject([
    { action: 'delete', dryRun: 'passed' },
  ]);
  expect(await kubectl('get', 'deployment/modes', '-o', 'name')).toContain('modes');
});

test.each(['Deployment', 'StatefulSet'])(
  "a %s's revision is matched to Git through defaults and spellings",
  async (kind) => {
    const name = `undo-${kind.toLowerCase()}`;
    const container = {
      resources: { requests: { cpu: 0.5, memory: '1024Mi' } },
      ports: [{ containerPort: 80 }],
      livenessProbe: { httpGet: { port: 80 } },
    };
    const version = (more) =>
      yaml(
        workload(name, {
          kind,
          image: 'web',
          container: { ...container, ...more },
          pod: { hostNetwork: false, serviceAccountName: 'default' },
        }),
      );
    const withEnv = version({ env: [{ name: 'A', value: '' }] });
    const repo = await deployed(withEnv, version({}), version({ image: 'web:3' }));
    const first = await propose(repo, change('rollout_undo', name, { toRevision: 1 }), ci);
    expect(first.facts.workloads).toMatchObject([{ revision: { from: 3, to: 1 }, rollback: { becomes: 4 } }]);
    expect(first.facts.objects[0].fields.map(({ path }) => path.split('.').at(-1))).toEqual(['image', 'env']);
    expect(
      (await propose(repo, change('rollout_undo', name), { ...ci, basis: 'live' })).facts.workloads,
    ).toMatchObject([{ revision: { from: 3, to: 2 } }]);
  },
);

test('a revision that was made by hand is not in Git, and Git is not guessed at', async () => {
  const repo = await deployed(deployment('manual'), deployment('manual', { image: 'web:2' }));
  const setImage = async (image, revision) => {
    await kubectl('set', 'image', 'deployment/manual', `app=${image}`);
    await eventually(async () =>
      expect(await kubectl('rollout', 'history', 'deployment/manual')).toMatch(
        new RegExp(`^${revision} `, 'm'),
      ),
    );
  };
  await setImage('web:by-hand', 3);
  expect((await propose(repo, change('rollout_undo', 'manual'), ci)).rules).toEqual(['no-effect']);
  await setImage('web:2', 4);
  expect((await propose(repo, change('rollout_undo', 'manual', { toRevision: 3 }), ci)).rules).toEqual([
    'facts-unavailable',
  ]);
});

test('with several clusters, a target without a context is unknown, and one with a wrong context is unavailable', async () => {
  const config = 'targets: [{name: a, path: a}, {name: b, path: b, context: elsewhere}]';
  const repo = makeRepo({
    '.github/proviso.yml': config,
    'a/web.yaml': deployment('multi'),
    'b/web.yaml': deployment('multi'),
  });
  const scaled = deployment('multi', { replicas: 3 });
  const { facts } = await check(repo, { 'a/web.yaml': scaled, 'b/web.yaml': scaled }, ci);
  expect(facts.objects.map(({ dryRun }) => dryRun)).toEqual(['deferred', 'unavailable']);
  expect(cluster.auditEvents().filter(({ requestURI }) => requestURI.includes('multi'))).toEqual([]);
});
