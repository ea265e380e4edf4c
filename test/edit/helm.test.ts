import { expect, test } from 'vitest';
import { chart, config, edit, setValues, setVersion, TEMPLATE } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, object, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const target = (name, namespace, valueFiles) => ({ name, path: 'chart', namespace, helm: { valueFiles } });
const FILES = {
  ...chart(),
  'chart/shop.yaml': 'image:\n  tag: v1 # pinned\nresources: {}\n',
  'chart/prod.yaml': '',
  ...config({ targets: [target('shop', 'shop', ['shop.yaml']), target('prod', 'prod', ['prod.yaml'])] }),
};
const values = (map) => setValues(map, { target: 'shop' });

test("each action finds its key, and writes it in the target's own values", async () => {
  const repo = makeRepo(FILES);
  expect(await edit(repo, change('scale', 'web', { replicas: 3 }))).toMatchInlineSnapshot(`
    "chart/shop.yaml:
    +replicaCount: 3"
  `);
  expect(await edit(repo, change('set_image', 'web', { image: 'other.test/web:1.10' })))
    .toMatchInlineSnapshot(`
    "chart/shop.yaml:
    -  tag: v1 # pinned
    +  tag: "1.10" # pinned
    +  repository: other.test/web"
  `);
  expect(await edit(repo, change('set_resources', 'web', { limits: { cpu: '500m' } })))
    .toMatchInlineSnapshot(`
    "chart/shop.yaml:
    -resources: {}
    +resources:
    +  limits:
    +    cpu: 500m"
  `);
  expect(await edit(repo, change('set_env', 'web', { env: { A: 'on', B: 'b' } }))).toMatchInlineSnapshot(`
    "chart/shop.yaml:
    +extraEnv:
    +  - name: A
    +    value: "on"
    +  - name: B
    +    value: b"
  `);
  expect(
    await edit(
      repo,
      change('set_metadata', 'web', { kind: 'Deployment', labels: { 'example.com/team': 'pay' } }),
    ),
  ).toMatchInlineSnapshot(`
    "chart/shop.yaml:
    +labels:
    +  example.com/team: pay"
  `);
  expect(await edit(repo, change('delete', 'web', { kind: 'Service' }))).toMatchInlineSnapshot(`
    "chart/shop.yaml:
    +service:
    +  enabled: false"
  `);
  expect(await edit(repo, { action: 'k8s.create', manifest: object('ServiceAccount', 'web') }))
    .toMatchInlineSnapshot(`
    "chart/shop.yaml:
    +extraObjects:
    +  - apiVersion: v1
    +    kind: ServiceAccount
    +    metadata:
    +      name: web
    +      namespace: shop"
  `);
  expect(await edit(repo, change('rollout_restart', 'web'))).toMatch(
    /^chart\/shop.yaml:\n\+podAnnotations:\n\+ {2}kubectl.kubernetes.io\/restartedAt: "[\dT:-]+Z"$/,
  );
});

test('labels and checksums that follow are part of the effect', async () => {
  const { lines, facts } = await propose(makeRepo(FILES), [
    change('set_config', 'settings', { data: { mode: 'fast' } }),
    change('set_image', 'web', { tag: 'v2' }),
  ]);
  expect(lines).toEqual([
    'chart/shop.yaml:',
    '-  tag: v1 # pinned',
    '+  tag: v2 # pinned',
    '+config:',
    '+  mode: fast',
  ]);
  expect(JSON.stringify(facts.objects)).toMatch(/app.kubernetes.io\/version.*checksum\/config/);
});

test('a field with no key, or with a key that changes more, points to `helm.set_values`', async () => {
  const twin = TEMPLATE.split('---')[0].replace('name: web', 'name: worker');
  const repo = makeRepo({ ...FILES, 'chart/templates/worker.yaml': twin });
  const scale = change('scale', 'web', { replicas: 3 });
  for (const asked of [
    change('patch', 'web', { kind: 'Deployment', patch: { spec: { minReadySeconds: 9 } } }),
    scale,
    [values({ other: 1 }), scale],
  ]) {
    const { lines, verdict } = await propose(repo, asked);
    expect(lines).toEqual([]);
    expect(verdict.reasons).toContainEqual(
      expect.objectContaining({ rule: 'cannot-edit', remedy: expect.stringContaining('`helm.set_values`') }),
    );
  }
});

test('values merge, a list replaces, and null cancels', async () => {
  const env = (...names) => names.map((name) => ({ name, value: 'x' }));
  const repo = makeRepo({ ...FILES, 'chart/shop.yaml': yaml({ extraEnv: env('A', 'C', 'D') }) });
  expect(await edit(repo, values({ extraEnv: env('A', 'B', 'C'), config: { mode: null, 'a.b': 'on' } })))
    .toMatchInlineSnapshot(`
    "chart/shop.yaml:
    -  - name: C
    +  - name: B
    -  - name: D
    +  - name: C
    +config:
    +  mode: null
    +  a.b: "on""
  `);
  expect(await edit(repo, values({ extraEnv: env('A', 'C', 'D') }))).toBe('no-effect');
  expect(await edit(repo, setVersion('2.0.0', { target: 'shop' }))).toBe('cannot-edit');
});

test('releases that share their only values file change together, or not at all', async () => {
  const repo = makeRepo({
    ...FILES,
    ...config({ targets: ['shop', 'prod'].map((name) => target(name, name, ['shop.yaml'])) }),
  });
  const inProd = (map) => setValues(map, { target: 'prod' });
  expect(await edit(repo, values({ replicaCount: 3 }), inProd({ replicaCount: 3 }))).toBe(
    'chart/shop.yaml:\n+replicaCount: 3',
  );
  expect(await edit(repo, values({ replicaCount: 3 }), inProd({ labels: { a: 'b' } }))).toBe(
    'unintended-effect',
  );
});

test('a chart on its own is changed in its `values.yaml`', async () => {
  expect(await edit(chart(), setValues({ replicaCount: 3 }, { target: 'chart' }))).toMatchInlineSnapshot(`
    "chart/values.yaml:
    -replicaCount: 2
    +replicaCount: 3"
  `);
});

test('a value that the chart puts into a Secret is refused', async () => {
  const secret =
    'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {key: {{ .Values.db | default "none" | b64enc }} }\n';
  const { report, rules, lines } = await propose(
    makeRepo({ ...FILES, 'chart/templates/secret.yaml': secret }),
    values({ db: 'canary-new' }),
  );
  expect(rules).toContain('cannot-edit');
  expect([lines, JSON.stringify(report).includes('canary')]).toEqual([[], false]);
});

test('a values file outside the checkout is refused', async () => {
  const { lines, verdict } = await propose(
    makeRepo({ ...FILES, 'chart/shop.yaml': { link: '../../values.yaml' } }),
    values({ replicaCount: 3 }),
  );
  expect(lines).toEqual([]);
  expect(verdict.reasons[0].message).toContain('leads out of the repository');
});
