import { expect, test } from 'vitest';
import { chart, edit, scale, setValues, tag } from '../support/edits.ts';
import { check, propose } from '../support/engine.ts';
import { application, change, deployment, object, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const KUSTOMIZED = {
  'web/kustomization.yaml': 'resources: [web.yaml, api.yaml]\n',
  'web/web.yaml': deployment('web', { namespace: null }),
  'web/api.yaml': deployment('api', { namespace: null }),
};

/** Two Applications from one template, so that neither has a place of its own. */
function twoFrom(source, namespace = 'argocd') {
  const destination = { server: 'https://kubernetes.default.svc', namespace: '{{env}}' };
  const { spec } = application('', source, { destination });
  const generators = [{ list: { elements: [{ env: 'prod' }, { env: 'shop' }] } }];
  const fields = { spec: { generators, template: { metadata: { name: 'web-{{env}}' }, spec } } };
  return {
    'argocd/set.yaml': yaml(object('ApplicationSet', 'web', fields, namespace, 'argoproj.io/v1alpha1')),
  };
}

test('an Application with no place of its own gets a file, which later edits and rollbacks use', async () => {
  const repo = makeRepo({ ...KUSTOMIZED, ...twoFrom({ path: 'web' }) });
  const first = await propose(repo, [tag, scale]);
  expect(first.lines.join('\n')).toMatchInlineSnapshot(`
    "web/.argocd-source-web-shop.yaml:
    +kustomize:
    +  replicas:
    +    - name: web
    +      count: 3
    +  images:
    +    - reg.test/web:v6"
  `);
  expect(first.facts).toMatchObject({ objects: [{ target: 'web-shop' }], unknown: [] });
  repo.git('merge', '--ff-only', first.head);
  expect(await edit(repo, change('rollout_undo', 'web'))).toMatchInlineSnapshot(`
    "web/.argocd-source-web-shop.yaml:
    -    - reg.test/web:v6
    +    - reg.test/web:v1"
  `);
  expect(await edit(repo, change('set_env', 'web', { env: { MODE: 'on' } }))).toMatchInlineSnapshot(`
    "web/.argocd-source-web-shop.yaml:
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
    +          template:
    +            spec:
    +              containers:
    +                - name: app
    +                  env:
    +                    - name: MODE
    +                      value: "on""
  `);
});

test("the file never replaces a list of the Application's, even one that has no effect yet", async () => {
  const files = { ...KUSTOMIZED, ...twoFrom({ path: 'web', kustomize: { images: ['reg.test/other:v2'] } }) };
  const lines = await edit(files, tag);
  expect(lines).toContain('+  patches:');
  expect(lines).not.toContain('images');
});

test('no file is made where Argo CD may look for another name', async () => {
  expect(await edit({ ...KUSTOMIZED, ...twoFrom({ path: 'web' }, 'team') }, scale)).toBe('unintended-effect');
});

test("a shared chart's values are added to, and never replaced", async () => {
  const edited = (helm, asked = scale) => edit({ ...chart(), ...twoFrom({ path: 'chart', helm }) }, asked);
  const inValues = 'chart/.argocd-source-web-shop.yaml:\n+helm:\n+  valuesObject:\n+    replicaCount: 3';
  const values = setValues({ replicaCount: 3 }, { target: 'web-shop' });
  expect(await edited({})).toBe(inValues);
  expect(await edited({ valuesObject: { replicaCount: 4, image: { tag: 'v5' } } }, values)).toBe(inValues);
  expect(await edited({ values: 'image: {tag: v5}\n' }, values)).toMatchInlineSnapshot(`
    "chart/.argocd-source-web-shop.yaml:
    +helm:
    +  parameters:
    +    - name: replicaCount
    +      value: "3""
  `);
  const parameters = [
    { name: 'replicaCount', value: '4' },
    { name: 'image.tag', value: 'v5' },
  ];
  expect(await edited({ parameters }, values)).toBe('unintended-effect');
});

test("a null in the file takes out the Application's value, and the chart's default is back", async () => {
  const repo = makeRepo({
    ...chart(),
    ...twoFrom({ path: 'chart', helm: { valuesObject: { replicaCount: 4 } } }),
    'chart/.argocd-source-web-shop.yaml': 'helm: {valuesObject: {replicaCount: null}}\n',
  });
  expect((await propose(repo, scale)).facts.workloads).toMatchObject([{ replicas: { from: 2, to: 3 } }]);
});

test('an optional values file is made before a source file, and after one that exists', async () => {
  const helm = { ignoreMissingValueFiles: true, valueFiles: ['{{env}}.yaml', '{{env}}-local.yaml'] };
  const files = { ...chart(), ...twoFrom({ path: 'chart', helm }) };
  expect(await edit(files, scale)).toBe('chart/shop.yaml:\n+replicaCount: 3');
  expect(await edit({ ...files, 'chart/shop.yaml': '' }, scale)).toBe('chart/shop.yaml:\n+replicaCount: 3');
});

test('the file of an Application that is not in Git is measured, and takes its edits', async () => {
  const release = (name, version) => ({
    [`web/.argocd-source-${name}.yaml`]: yaml({ kustomize: { images: [`reg.test/web:${version}`] } }),
  });
  const repo = makeRepo({
    'web/kustomization.yaml': 'namespace: shop\nresources: [web.yaml]\n',
    'web/web.yaml': deployment('web', { image: 'reg.test/web:v0' }),
    ...release('north', 'v1'),
  });
  expect((await propose(repo, tag)).facts.files).toEqual(['web/.argocd-source-north.yaml']);
  repo.commit(release('south', 'v1'));
  const { facts } = await check(repo, release('south', 'v2'));
  expect(facts).toMatchObject({ workloads: [{ target: 'web/south' }], affectedPods: 2, unknown: [] });
});
