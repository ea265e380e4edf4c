import { expect, test } from 'vitest';
import { app, chart, config, edit, scale, setValues, setVersion, tag } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { application, change, deployment, object, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const KUSTOMIZED = {
  'web/kustomization.yaml': 'resources: [web.yaml]\n',
  'web/web.yaml': deployment('web', { namespace: null }),
};
const OVERRIDES = { images: ['reg.test/web:v5'], replicas: [{ name: 'web', count: 4 }] };
const root = {
  'root.yaml': yaml(
    application(
      'root',
      { path: 'argocd' },
      { destination: { server: 'https://kubernetes.default.svc', namespace: 'argocd' } },
    ),
  ),
};

test("an Application's Kustomize overrides, on its own and in an app of apps", async () => {
  const files = { ...KUSTOMIZED, ...app({ path: 'web', kustomize: OVERRIDES }) };
  expect(await edit(files, tag, scale)).toMatchInlineSnapshot(`
    "argocd/web.yaml:
    -        - reg.test/web:v5
    +        - reg.test/web:v6
    -          count: 4
    +          count: 3"
  `);
  expect(await edit({ ...files, ...root }, tag, scale)).toBe(await edit(files, tag, scale));
});

test.each(['.argocd-source.yaml', '.argocd-source-web.yaml'])(
  '%s wins over the Application',
  async (name) => {
    const files = {
      ...KUSTOMIZED,
      ...app({ path: 'web', kustomize: OVERRIDES }),
      [`web/${name}`]: 'kustomize:\n  images:\n  - reg.test/web:v4\n',
    };
    expect(await edit(files, tag)).toBe(`web/${name}:\n-  - reg.test/web:v4\n+  - reg.test/web:v6`);
  },
);

test('where two Applications share a kustomization, the one that is meant gets an override', async () => {
  const prod = application(
    'prod',
    { path: 'web' },
    { destination: { server: 'https://kubernetes.default.svc', namespace: 'prod' } },
  );
  expect(await edit({ ...KUSTOMIZED, ...app({ path: 'web' }), 'argocd/prod.yaml': yaml(prod) }, tag, scale))
    .toMatchInlineSnapshot(`
    "argocd/web.yaml:
    +    kustomize:
    +      replicas:
    +        - name: web
    +          count: 3
    +      images:
    +        - reg.test/web:v6"
  `);
});

test("an Application that a chart makes is changed in that chart's values", async () => {
  const template = yaml(
    application('web', { path: 'web', kustomize: { images: ['reg.test/web:TAG'] } }),
  ).replace('TAG', '{{ .Values.webTag }}');
  const files = {
    ...KUSTOMIZED,
    ...root,
    'argocd/Chart.yaml': 'apiVersion: v2\nname: apps\nversion: 1.0.0\n',
    'argocd/values.yaml': 'webTag: v5\n',
    'argocd/templates/web.yaml': template,
  };
  expect(await edit(files, tag)).toMatchInlineSnapshot(`
    "argocd/values.yaml:
    -webTag: v5
    +webTag: v6"
  `);
});

const applicationSet = (generator, source) => {
  const { spec } = application('', source, {
    destination: { server: 'https://kubernetes.default.svc', namespace: '{{env}}' },
  });
  return yaml(
    object(
      'ApplicationSet',
      'web',
      { spec: { generators: [generator], template: { metadata: { name: 'web-{{env}}' }, spec } } },
      'argocd',
      'argoproj.io/v1alpha1',
    ),
  );
};

test("an ApplicationSet's parameter is changed for one Application", async () => {
  const list = {
    list: {
      elements: [
        { env: 'prod', tag: 'v5' },
        { env: 'shop', tag: 'v5' },
      ],
    },
  };
  const repo = makeRepo({
    ...KUSTOMIZED,
    'argocd/set.yaml': applicationSet(list, { path: 'web', kustomize: { images: ['reg.test/web:{{tag}}'] } }),
  });
  expect(await edit(repo, tag)).toMatchInlineSnapshot(`
    "argocd/set.yaml:
    -            tag: v5
    +            tag: v6"
  `);
  expect((await propose(repo, tag)).facts.objects).toMatchObject([{ target: 'web-shop' }]);
  expect(await edit(repo, scale)).toMatch(/^web\/\.argocd-source-web-shop\.yaml:/);
  const git = {
    git: {
      repoURL: 'https://github.com/acme/gitops.git',
      revision: 'HEAD',
      files: [{ path: 'envs/*.yaml' }],
    },
  };
  const files = {
    ...chart(),
    'envs/shop.yaml': 'env: shop\ntag: v5\n',
    'envs/prod.yaml': 'env: prod\ntag: v5\n',
    'argocd/set.yaml': applicationSet(git, {
      path: 'chart',
      helm: { parameters: [{ name: 'image.tag', value: '{{tag}}' }] },
    }),
  };
  expect(await edit(files, tag)).toMatchInlineSnapshot(`
    "envs/shop.yaml:
    -tag: v5
    +tag: v6"
  `);
  expect(await edit(files, setValues({ image: { tag: 'v6' } }, { target: 'web-shop' })))
    .toMatchInlineSnapshot(`
    "envs/shop.yaml:
    -tag: v5
    +tag: v6"
  `);
});

const V5 = { image: { tag: 'v5' } };
test.each([
  ['a values file', { valueFiles: ['prod.yaml'] }, 'chart/prod.yaml:\n-  tag: v1\n+  tag: v6'],
  [
    '`values`',
    { valueFiles: ['prod.yaml'], values: yaml(V5) },
    'argocd/web.yaml:\n-          tag: v5\n+          tag: v6',
  ],
  [
    '`valuesObject`',
    { valueFiles: ['prod.yaml'], valuesObject: V5 },
    'argocd/web.yaml:\n-          tag: v5\n+          tag: v6',
  ],
  [
    'a parameter',
    { valueFiles: ['prod.yaml'], parameters: [{ name: 'image.tag', value: 'v5' }] },
    'argocd/web.yaml:\n-          value: v5\n+          value: v6',
  ],
  ["the chart's own values", {}, 'chart/values.yaml:\n-  tag: v0\n+  tag: v6'],
])('a tag is set in %s, the layer that wins', async (_name, helm, lines) => {
  const repo = makeRepo({
    ...chart(),
    'chart/prod.yaml': 'image:\n  tag: v1\n',
    ...app({ path: 'chart', helm }),
  });
  expect(await edit(repo, tag)).toBe(lines);
  expect(await edit(repo, setValues({ image: { tag: 'v6' } }, { target: 'web' }))).toBe(lines);
});

test('a parameter that looks like a number stays a string', async () => {
  expect(
    await edit(
      { ...chart(), ...app({ path: 'chart', helm: { parameters: [{ name: 'image.tag', value: 'v5' }] } }) },
      setValues({ image: { tag: '20270102' } }, { target: 'web' }),
    ),
  ).toMatchInlineSnapshot(`
    "argocd/web.yaml:
    -          value: v5
    +          value: "20270102"
    +          forceString: true"
  `);
});

test('a chart that cannot be fetched takes values through `$values`, and a version', async () => {
  const sources = [
    {
      repoURL: 'https://charts.test',
      chart: 'web',
      targetRevision: '1.0.0',
      helm: { valueFiles: ['$values/values/web.yaml'] },
    },
    { repoURL: 'https://github.com/acme/gitops.git', ref: 'values' },
  ];
  const repo = makeRepo({
    'values/web.yaml': 'replicaCount: 2\n',
    ...app({}, { source: undefined, sources }),
  });
  expect(
    await edit(
      repo,
      setValues({ replicaCount: 3 }, { target: 'web' }),
      setVersion('1.10', { target: 'web' }),
    ),
  ).toMatchInlineSnapshot(`
    "argocd/web.yaml:
    -      targetRevision: 1.0.0
    +      targetRevision: "1.10"
    values/web.yaml:
    -replicaCount: 2
    +replicaCount: 3"
  `);
  expect((await propose(repo, scale)).verdict.reasons).toContainEqual(
    expect.objectContaining({
      rule: 'facts-unavailable',
      remedy: expect.stringContaining('`helm.set_values`'),
    }),
  );
});

test('an agent edits through an Application in a protected namespace, for its own target alone', async () => {
  const agents = [{ name: 'bot', targets: ['web'], namespaces: ['shop'], maxLevel: 'L3' }];
  const repo = makeRepo({
    ...KUSTOMIZED,
    ...root,
    ...app({ path: 'web', kustomize: OVERRIDES }),
    ...config({ agents }),
  });
  const asBot = (asked) => propose(repo, asked, { agent: 'bot' });
  const allowed = await asBot(tag);
  expect(allowed.lines[0]).toBe('argocd/web.yaml:');
  expect(allowed.verdict.decision).not.toBe('refuse');
  expect(
    (await asBot(change('patch', 'web', { namespace: 'argocd', patch: { spec: { project: 'x' } } }))).rules,
  ).toContain('protected-namespace');
});
