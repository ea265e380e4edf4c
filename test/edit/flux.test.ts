import { expect, test } from 'vitest';
import { cluster, edit, fluxKustomization, scale, tag } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const WEB = { 'apps/web.yaml': deployment('web') };

test("a Kustomization's `images` and `patches` win over its files", async () => {
  const patches = [
    { target: { kind: 'Deployment' }, patch: '- op: replace\n  path: /spec/replicas\n  value: 4\n' },
  ];
  expect(
    await edit(
      {
        ...WEB,
        ...cluster(fluxKustomization('apps', { images: [{ name: 'reg.test/web', newTag: 'v5' }], patches })),
      },
      tag,
      scale,
    ),
  ).toMatchInlineSnapshot(`
    "clusters/main/apps.yaml:
    -      newTag: v5
    +      newTag: v6
    -          value: 4
    +          value: 3"
  `);
});

test('a folder without a kustomization is edited as plain files', async () => {
  const repo = makeRepo({
    ...WEB,
    'apps/more/account.yaml': yaml(object('ServiceAccount', 'old')),
    ...cluster(fluxKustomization('apps')),
  });
  expect(
    await edit(
      repo,
      scale,
      { action: 'k8s.create', manifest: object('ServiceAccount', 'new') },
      change('delete', 'old'),
    ),
  ).toMatchInlineSnapshot(`
    "-apiVersion: v1
    -kind: ServiceAccount
    -metadata:
    -  name: old
    -  namespace: shop
    apps/new-serviceaccount.yaml:
    +apiVersion: v1
    +kind: ServiceAccount
    +metadata:
    +  name: new
    +  namespace: shop
    apps/web.yaml:
    -  replicas: 2
    +  replicas: 3"
  `);
});

test('where two Kustomizations share a folder, the one that is meant gets the entry', async () => {
  const files = {
    ...WEB,
    ...cluster(
      fluxKustomization('apps', { targetNamespace: 'shop' }),
      fluxKustomization('prod', { path: './apps', targetNamespace: 'prod' }),
    ),
  };
  expect(await edit(files, tag, scale)).toMatchInlineSnapshot(`
    "clusters/main/apps.yaml:
    +  patches:
    +    - target:
    +        kind: Deployment
    +        name: web
    +      patch: |-
    +        apiVersion: apps/v1
    +        kind: Deployment
    +        metadata:
    +          name: web
    +        spec:
    +          replicas: 3
    +          template:
    +            spec:
    +              containers:
    +                - name: app
    +                  image: reg.test/web:v6"
  `);
});

const VARIABLE = {
  'apps/web.yaml': deployment('web', { image: 'reg.test/web:${TAG}', replicas: '${SIZE}' }),
};

test('a variable is set where it is defined', async () => {
  const postBuild = { substitute: { SIZE: '2' }, substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] };
  const repo = makeRepo({
    ...VARIABLE,
    ...cluster(fluxKustomization('apps', { postBuild })),
    'clusters/main/vars.yaml': yaml(object('ConfigMap', 'vars', { data: { TAG: 'v5' } }, 'flux-system')),
  });
  expect(await edit(repo, tag, scale)).toMatchInlineSnapshot(`
    "clusters/main/apps.yaml:
    -      SIZE: "2"
    +      SIZE: "3"
    clusters/main/vars.yaml:
    -  TAG: v5
    +  TAG: v6"
  `);
});

test("an image's variable stays when its tag changes", async () => {
  const files = {
    'apps/web.yaml': deployment('web', { image: '${REGISTRY}/web:v1' }),
    ...cluster(fluxKustomization('apps', { postBuild: { substitute: { REGISTRY: 'reg.test' } } })),
  };
  expect(await edit(files, tag)).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -          image: \${REGISTRY}/web:v1
    +          image: \${REGISTRY}/web:v6"
  `);
});

test("an encrypted object and its file are never edited, and a Secret's value is never written", async () => {
  const sops = { mac: 'ENC[AES256_GCM,data:abc,type:str]' };
  const secret = object('Secret', 'keys', { stringData: { key: 'ENC[AES256_GCM,data:abc,type:str]' }, sops });
  const repo = makeRepo({
    'apps/all.yaml': yaml(workload('web'), secret),
    'apps/open.yaml': yaml(
      object('Secret', 'open', { stringData: { key: 'canary-0123456789' } }),
      workload('api'),
    ),
    ...cluster(fluxKustomization('apps', { path: './apps' })),
  });
  expect(await edit(repo, change('set_metadata', 'keys', { labels: { a: 'b' } }))).toBe('cannot-edit');
  expect(await edit(repo, scale)).toMatch(/^clusters\/main\/apps.yaml:(\n\+.*)+$/);
  expect(await edit({ 'shop/all.yaml': yaml(workload('web'), secret) }, scale)).toBe('cannot-edit');
  for (const asked of [
    change('patch', 'open', { patch: { stringData: { key: 'canary-new' } } }),
    change('set_env', 'api', { env: { A: 'canary-0123456789' } }),
    { action: 'k8s.create', manifest: object('Secret', 'new', { stringData: { key: 'canary-new' } }) },
  ]) {
    const { report, rules, lines } = await propose(repo, asked);
    expect([rules.includes('cannot-edit'), lines, JSON.stringify(report).includes('canary')]).toEqual([
      true,
      [],
      false,
    ]);
  }
});

test("a variable's default changes, and the variable stays", async () => {
  const web = deployment('web', { image: 'web:${TAG:=v1}', replicas: '${SIZE:=2}' });
  const files = {
    'apps/web.yaml': web,
    ...cluster(fluxKustomization('apps', { postBuild: { substitute: { A: 'b' } } })),
  };
  expect(await edit(files, tag, scale)).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -  replicas: \${SIZE:=2}
    +  replicas: \${SIZE:=3}
    -          image: web:\${TAG:=v1}
    +          image: web:\${TAG:=v6}"
  `);
});
