import { expect, test } from 'vitest';
import {
  chart,
  cluster,
  config,
  edit,
  fluxApps,
  fluxKustomization,
  fluxSource,
  helmRelease,
  scale,
  setValues,
  setVersion,
  tag,
} from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, object, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const apps = (...objects) => ({ ...chart(), ...fluxApps(...objects) });
const overlay = (namespace, rest = '') => `namespace: ${namespace}\nresources: [../base]\n${rest}`;
const SHARED = {
  ...chart(),
  ...cluster(fluxKustomization('staging'), fluxKustomization('prod')),
  'base/kustomization.yaml': 'resources: [web.yaml]\n',
  'base/web.yaml': yaml(
    helmRelease({ values: { replicaCount: 4, extraEnv: [{ name: 'A', value: 'a' }] } }, null),
  ),
  'staging/kustomization.yaml': overlay('shop', 'patches: [{path: web.yaml}]\n'),
  'staging/web.yaml': yaml(
    object(
      'HelmRelease',
      'web',
      { spec: { values: { image: { tag: 'v5' } } } },
      null,
      'helm.toolkit.fluxcd.io/v2',
    ),
  ),
  'prod/kustomization.yaml': overlay('prod'),
};

test("values of a shared HelmRelease go into the overlay's patch", async () => {
  const repo = makeRepo(SHARED);
  expect(await edit(repo, tag, scale)).toMatchInlineSnapshot(`
    "staging/web.yaml:
    -      tag: v5
    +      tag: v6
    +    replicaCount: 3"
  `);
  expect(await edit(repo, change('set_env', 'web', { env: { B: 'b' } }))).toMatchInlineSnapshot(`
    "staging/web.yaml:
    +    extraEnv:
    +      - name: A
    +        value: a
    +      - name: B
    +        value: b"
  `);
  expect(await edit(repo, setValues({ extraEnv: [], resources: { limits: { cpu: 1 } } })))
    .toMatchInlineSnapshot(`
    "staging/web.yaml:
    +    extraEnv: []
    +    resources:
    +      limits:
    +        cpu: 1"
  `);
  expect(await edit(repo, setValues({ replicaCount: 5 }, { namespace: 'prod', name: 'web' })))
    .toMatchInlineSnapshot(`
    "prod/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: HelmRelease
    +      name: web
    +    patch: |-
    +      apiVersion: helm.toolkit.fluxcd.io/v2
    +      kind: HelmRelease
    +      metadata:
    +        name: web
    +      spec:
    +        values:
    +          replicaCount: 5"
  `);
});

test('null cancels a default in inline values', async () => {
  expect(
    await edit(apps(helmRelease({ values: { replicaCount: 2 } })), setValues({ config: { mode: null } })),
  ).toMatchInlineSnapshot(`
    "apps/web.yaml:
    +    config:
    +      mode: null"
  `);
  expect(await edit(SHARED, setValues({ config: { mode: null } }))).toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    -patches: [{path: web.yaml}]
    +patches: [{path: web.yaml}, {target: {kind: HelmRelease, name: web}, patch: "- op: add\\n  path: /spec/values/config\\n  value:\\n    mode: null"}]"
  `);
});

const valuesFrom = [{ kind: 'ConfigMap', name: 'values' }];

test('`valuesFrom` is edited in its ConfigMap, unless the inline values win', async () => {
  const repo = makeRepo(
    apps(
      helmRelease({ valuesFrom, values: { replicaCount: 4 } }),
      object('ConfigMap', 'values', { data: { 'values.yaml': 'replicaCount: 1\nimage:\n  tag: v5\n' } }),
    ),
  );
  expect(await edit(repo, tag, scale)).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -    replicaCount: 4
    +    replicaCount: 3
    -      tag: v5
    +      tag: v6"
  `);
  expect(
    await edit(
      repo,
      change('set_config', 'values', { data: { 'values.yaml': 'replicaCount: 1\nimage:\n  tag: v7\n' } }),
    ),
  ).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -      tag: v5
    +      tag: v7"
  `);
});

test('`valuesFrom` is edited in the file that its ConfigMap is generated from', async () => {
  const files = {
    ...apps(helmRelease({ valuesFrom })),
    'apps/kustomization.yaml':
      'namespace: shop\nresources: [web.yaml]\nconfigurations: [names.yaml]\nconfigMapGenerator: [{name: values, files: [values.yaml]}]\n',
    'apps/names.yaml':
      'nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{path: spec/valuesFrom/name, kind: HelmRelease}]}]\n',
    'apps/values.yaml': '# Ours\nimage:\n  tag: v5\n',
  };
  expect(await edit(files, tag)).toMatchInlineSnapshot(`
    "apps/values.yaml:
    -  tag: v5
    +  tag: v6"
  `);
});

test('a value with a `targetPath` is edited in its ConfigMap', async () => {
  const reference = { ...valuesFrom[0], valuesKey: 'tag', targetPath: 'image.tag' };
  expect(
    await edit(
      apps(helmRelease({ valuesFrom: [reference] }), object('ConfigMap', 'values', { data: { tag: 'v5' } })),
      tag,
    ),
  ).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -  tag: v5
    +  tag: v6"
  `);
});

test('a HelmRelease is patched, deleted and created like any object', async () => {
  const repo = makeRepo(
    apps(helmRelease({ values: { replicaCount: 4 } }), object('ServiceAccount', 'other')),
  );
  expect(
    await edit(
      repo,
      change('patch', 'web', { kind: 'HelmRelease', patch: { spec: { values: { replicaCount: 3 } } } }),
    ),
  ).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -    replicaCount: 4
    +    replicaCount: 3"
  `);
  expect(await edit(repo, change('delete', 'web', { kind: 'HelmRelease' }))).toMatch(
    /^apps\/web.yaml:(\n-.*)+$/,
  );
  expect(
    await edit(apps(object('ServiceAccount', 'other')), { action: 'k8s.create', manifest: helmRelease() }),
  ).toMatch(/^apps\/web-helmrelease.yaml:(\n\+.*)+$/);
});

test('the version of a `chartRef` is in its OCIRepository', async () => {
  const files = (ref) =>
    apps(
      helmRelease({ chartRef: { kind: 'OCIRepository', name: 'charts' } }),
      fluxSource('OCIRepository', { url: 'oci://charts.test/web', ref }),
    );
  expect(await edit(files({ tag: '1.0.0' }), setVersion('1.1.0'), setValues({ replicaCount: 3 })))
    .toMatchInlineSnapshot(`
    "apps/web.yaml:
    +  values:
    +    replicaCount: 3
    -    tag: 1.0.0
    +    tag: 1.1.0"
  `);
  expect(await edit(files({ tag: '1.0.0' }), setVersion('1.x'))).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -    tag: 1.0.0
    +    semver: 1.x"
  `);
  expect(await edit(files({ tag: '1.0.0', digest: `sha256:${'1'.repeat(64)}` }), setVersion('1.1.0'))).toBe(
    'cannot-edit',
  );
});

test('an agent edits through a HelmRelease in a protected namespace, for its own namespaces alone', async () => {
  const asBot = (targetNamespace, asked) =>
    propose(
      makeRepo({
        ...apps(helmRelease({ targetNamespace, values: { replicaCount: 2 } }, 'flux-system')),
        ...config({ agents: [{ name: 'bot', targets: ['apps'], namespaces: ['shop'], maxLevel: 'L3' }] }),
      }),
      asked,
      { agent: 'bot' },
    );
  const byValues = setValues({ replicaCount: 3 }, { namespace: 'flux-system', name: 'web' });
  for (const asked of [scale, byValues]) {
    const { lines, verdict } = await asBot('shop', asked);
    expect(lines).toEqual(['apps/web.yaml:', '-    replicaCount: 2', '+    replicaCount: 3']);
    expect(verdict.decision).not.toBe('refuse');
  }
  expect((await asBot('bank', byValues)).rules).toContain('out-of-scope');
  const elsewhere = setValues(
    { extraObjects: [object('ServiceAccount', 'x', {}, 'kube-system')] },
    { namespace: 'flux-system', name: 'web' },
  );
  expect((await asBot('shop', elsewhere)).rules).toContain('protected-namespace');
});
