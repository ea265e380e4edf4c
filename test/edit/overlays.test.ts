import { expect, test } from 'vitest';
import { config, edit, overlay } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const container = { env: [{ name: 'A', value: 'a' }], envFrom: [{ configMapRef: { name: 'settings' } }] };
const GENERATOR =
  'configMapGenerator:\n  - name: settings\n    literals:\n      - mode=slow\n    envs: [app.env]\n    files: [app.ini]\n';
const ALONE = {
  'base/kustomization.yaml': `resources:\n  - web.yaml\n  - service.yaml\n${GENERATOR}`,
  'base/web.yaml': deployment('web', { namespace: null, container }),
  'base/service.yaml': yaml(object('Service', 'web', {}, null)),
  'base/app.env': '# Pool\nPOOL=1\n',
  'base/app.ini': '[a]\nb=1\n',
  'staging/kustomization.yaml': overlay(),
};
const SHARED = { ...ALONE, 'prod/kustomization.yaml': overlay('', 'prod') };

test('a generated ConfigMap is changed in its literal, env file and file, and its hash follows', async () => {
  const asked = change('set_config', 'settings', {
    data: { mode: 'fast', POOL: 2, 'app.ini': '[a]\nb=2\n' },
  });
  expect(await edit(ALONE, asked)).toMatchInlineSnapshot(`
    "base/app.env:
    -POOL=1
    +POOL=2
    base/app.ini:
    -b=1
    +b=2
    base/kustomization.yaml:
    -      - mode=slow
    +      - mode=fast"
  `);
  expect((await propose(makeRepo(ALONE), asked)).facts.workloads).toMatchObject([
    { name: 'web', pods: { replaced: 2 } },
  ]);
  expect(await edit(ALONE, change('set_config', 'settings', { data: { POOL: null, NEW: 'x' } })))
    .toMatchInlineSnapshot(`
    "base/app.env:
    -POOL=1
    +NEW=x"
  `);
});

test('a shared generator is merged into, once', async () => {
  expect(await edit(SHARED, change('set_config', 'settings', { data: { mode: 'fast', POOL: 2 } })))
    .toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +configMapGenerator:
    +  - name: settings
    +    behavior: merge
    +    literals:
    +      - POOL=2
    +      - mode=fast"
  `);
  expect(await edit(SHARED, change('set_config', 'settings', { data: { mode: null } })))
    .toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: ConfigMap
    +      name: settings
    +    patch: |-
    +      apiVersion: v1
    +      kind: ConfigMap
    +      metadata:
    +        name: settings
    +      data:
    +        mode: null"
  `);
});

test('several fields of a shared workload make one patch', async () => {
  expect(
    await edit(
      SHARED,
      change('set_env', 'web', { env: { A: null, B: 'on' } }),
      change('set_resources', 'web', { limits: { cpu: 1 } }),
      change('set_metadata', 'web', { kind: 'Deployment', labels: { team: 'pay' } }),
    ),
  ).toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: Deployment
    +      name: web
    +    patch: |-
    +      apiVersion: apps/v1
    +      kind: Deployment
    +      metadata:
    +        name: web
    +        labels:
    +          team: pay
    +      spec:
    +        template:
    +          spec:
    +            containers:
    +              - name: app
    +                env:
    +                  - name: B
    +                    value: "on"
    +                  - name: A
    +                    $patch: delete
    +                resources:
    +                  limits:
    +                    cpu: 1"
  `);
});

test('a restart and a patch leave the other environment alone', async () => {
  const { facts } = await propose(makeRepo(SHARED), [
    change('rollout_restart', 'web'),
    change('patch', 'web', { kind: 'Service', patch: { spec: { ports: [{ port: 80 }] } } }),
  ]);
  expect(facts).toMatchObject({
    files: ['staging/kustomization.yaml'],
    objects: [{ target: 'staging' }, { target: 'staging' }],
  });
});

test('a new object is listed in the overlay, without the prefix that it adds', async () => {
  const files = { ...SHARED, 'staging/kustomization.yaml': overlay('namePrefix: new-\n') };
  expect(await edit(files, { action: 'k8s.create', manifest: object('ServiceAccount', 'new-web') }))
    .toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +  - web-serviceaccount.yaml
    staging/web-serviceaccount.yaml:
    +apiVersion: v1
    +kind: ServiceAccount
    +metadata:
    +  name: web
    +  namespace: shop"
  `);
});

test('a deleted object leaves its own files, or is patched out of a shared base', async () => {
  expect(await edit(ALONE, change('delete', 'web', { kind: 'Service' }))).toMatchInlineSnapshot(`
    "base/kustomization.yaml:
    -  - service.yaml
    -apiVersion: v1
    -kind: Service
    -metadata:
    -  name: web"
  `);
  expect(await edit(SHARED, change('delete', 'web', { kind: 'Service' }))).toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: Service
    +      name: web
    +    patch: |-
    +      apiVersion: v1
    +      kind: Service
    +      metadata:
    +        name: web
    +      $patch: delete"
  `);
});

test("a custom resource's list is reached by a JSON patch", async () => {
  const rollout = {
    ...workload('web', { kind: 'Rollout', namespace: null }),
    apiVersion: 'argoproj.io/v1alpha1',
  };
  expect(
    await edit({ ...SHARED, 'base/web.yaml': yaml(rollout) }, change('set_env', 'web', { env: { A: 'b' } })),
  ).toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: Rollout
    +      name: web
    +    patch: |-
    +      - op: add
    +        path: /spec/template/spec/containers/0/env
    +        value:
    +          - name: A
    +            value: b"
  `);
});

test('a patch names the namespace where two objects share a name', async () => {
  const both = 'resources: [../base]\n';
  const files = {
    'base/kustomization.yaml': 'resources: [web.yaml]\n',
    'base/web.yaml': yaml(workload('web'), workload('web', { namespace: 'other' })),
    'staging/kustomization.yaml': both,
    'prod/kustomization.yaml': both,
  };
  expect(await edit(files, change('scale', 'web', { replicas: 3, target: 'staging' })))
    .toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: Deployment
    +      name: web
    +      namespace: shop
    +    patch: |-
    +      apiVersion: apps/v1
    +      kind: Deployment
    +      metadata:
    +        name: web
    +      spec:
    +        replicas: 3"
  `);
});

test('a target that is the base of another is not changed behind its back', async () => {
  const files = {
    ...ALONE,
    ...config({
      targets: [
        { name: 'base', path: 'base', namespace: 'dev' },
        { name: 'staging', path: 'staging' },
      ],
    }),
  };
  expect(await edit(files, change('scale', 'web', { namespace: 'dev', replicas: 3 }))).toBe(
    'unintended-effect',
  );
});

test('a variable goes below the one that it refers to', async () => {
  expect(await edit(SHARED, change('set_env', 'web', { env: { B: '$(A)/b' } }))).toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: Deployment
    +      name: web
    +    patch: |-
    +      - op: add
    +        path: /spec/template/spec/containers/0/env/-
    +        value:
    +          name: B
    +          value: $(A)/b"
  `);
});

test('a rollback puts a variable back in its place', async () => {
  const web = (...names) => ({
    'base/web.yaml': deployment('web', {
      namespace: null,
      container: { env: names.map((name) => ({ name, value: 'x' })) },
    }),
  });
  expect(
    await edit(makeRepo({ ...SHARED, ...web('A', 'B', 'C') }, web('A', 'C')), change('rollout_undo', 'web')),
  ).toMatchInlineSnapshot(`
    "staging/kustomization.yaml:
    +patches:
    +  - target:
    +      kind: Deployment
    +      name: web
    +    patch: |-
    +      - op: add
    +        path: /spec/template/spec/containers/0/env/1
    +        value:
    +          name: B
    +          value: x"
  `);
});

test("an overlay's label for all its objects changes for all, or for none", async () => {
  const repo = makeRepo({
    ...ALONE,
    'staging/kustomization.yaml': overlay('labels:\n  - pairs:\n      team: a\n'),
  });
  const relabel = (name, kind) => change('set_metadata', name, { kind, labels: { team: 'b' } });
  const all = [relabel('web', 'Deployment'), relabel('web', 'Service'), relabel('settings', 'ConfigMap')];
  expect(await edit(repo, ...all)).toBe('staging/kustomization.yaml:\n-      team: a\n+      team: b');
  expect(await edit(repo, all[0])).toBe('unintended-effect');
});
