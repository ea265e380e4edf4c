import { expect, test } from 'vitest';
import { edit } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const ENV = [
  { name: 'MODE', value: 'slow' },
  { name: 'KEY', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } },
];
const WEB = {
  'shop/web.yaml': deployment('web', { container: { env: ENV, resources: { limits: { cpu: '500m' } } } }),
};
const settings = (data = { mode: 'slow' }) => object('ConfigMap', 'settings', { data });
const create = (manifest) => ({ action: 'k8s.create', manifest });

test('variables are set, added and removed', async () => {
  expect(await edit(WEB, change('set_env', 'web', { env: { MODE: 'on', KEY: null, PORT: 80 } })))
    .toMatchInlineSnapshot(`
    "shop/web.yaml:
    -              value: slow
    -            - name: KEY
    -              valueFrom:
    -                secretKeyRef:
    -                  name: s
    -                  key: k
    +              value: "on"
    +            - name: PORT
    +              value: "80""
  `);
  expect(await edit(WEB, change('set_env', 'web', { env: { KEY: 'none' } }))).toMatchInlineSnapshot(`
    "shop/web.yaml:
    -              valueFrom:
    -                secretKeyRef:
    -                  name: s
    -                  key: k
    +              value: none"
  `);
  expect(await edit(WEB, change('set_env', 'web', { env: { ABSENT: null } }))).toBe('no-effect');
});

test('resources that are not named stay, and an equal quantity is no change', async () => {
  expect(await edit(WEB, change('set_resources', 'web', { requests: { memory: '1Gi' }, limits: { cpu: 1 } })))
    .toMatchInlineSnapshot(`
    "shop/web.yaml:
    -              cpu: 500m
    +              cpu: 1
    +            requests:
    +              memory: 1Gi"
  `);
  expect(await edit(WEB, change('set_resources', 'web', { limits: { cpu: 0.5 } }))).toBe('no-effect');
});

test('metadata, a patch and a restart', async () => {
  expect(
    await edit(
      WEB,
      change('set_metadata', 'web', { labels: { team: 'pay' }, annotations: { 'example.com/tier': 1 } }),
    ),
  ).toMatchInlineSnapshot(`
    "shop/web.yaml:
    +  labels:
    +    team: pay
    +  annotations:
    +    example.com/tier: "1""
  `);
  expect(
    await edit(
      WEB,
      change('patch', 'web', {
        patch: { spec: { template: { spec: { containers: [{ name: 'app', args: ['-v'] }] } } } },
      }),
    ),
  ).toMatchInlineSnapshot(`
    "shop/web.yaml:
    +          args:
    +            - -v"
  `);
  expect(await edit(WEB, change('rollout_restart', 'web'))).toMatch(
    /^shop\/web.yaml:\n\+ {6}annotations:\n\+ {8}kubectl.kubernetes.io\/restartedAt: "[\dT:-]+Z"$/,
  );
});

test('a ConfigMap is created, changed and deleted', async () => {
  const files = { 'shop/all.yaml': `${deployment('web')}---\n# Settings\n${yaml(settings())}` };
  expect(
    await edit(files, change('set_config', 'settings', { data: { mode: null, 'app.ini': 'a=1\nb=2\n' } })),
  ).toMatchInlineSnapshot(`
    "shop/all.yaml:
    -  mode: slow
    +  app.ini: |
    +    a=1
    +    b=2"
  `);
  expect(await edit(files, change('delete', 'settings'))).toMatchInlineSnapshot(`
    "shop/all.yaml:
    ----
    -# Settings
    -apiVersion: v1
    -kind: ConfigMap
    -metadata:
    -  name: settings
    -  namespace: shop
    -data:
    -  mode: slow"
  `);
  expect(await edit(files, create(settings()))).toBe('no-effect');
  expect(await edit(files, create(settings({ mode: 'fast' })))).toBe('cannot-edit');
});

test('an object that the intent creates can be changed by it', async () => {
  expect(await edit(WEB, create(settings()), change('set_config', 'settings', { data: { mode: 'fast' } })))
    .toMatchInlineSnapshot(`
    "shop/settings-configmap.yaml:
    +apiVersion: v1
    +kind: ConfigMap
    +metadata:
    +  name: settings
    +  namespace: shop
    +data:
    +  mode: fast"
  `);
  await expect(edit(WEB, create(settings()), create(settings()))).rejects.toThrow('is created twice');
});

const pod = {
  containers: [
    { name: 'app', image: 'app:v1' },
    { name: 'proxy', image: 'proxy:v1' },
  ],
  initContainers: [{ name: 'migrate', image: 'app:v1' }],
};
const { template } = workload('web', { pod }).spec;
const KINDS = {
  StatefulSet: workload('web', { kind: 'StatefulSet', pod }),
  DaemonSet: workload('web', { kind: 'DaemonSet', pod }),
  Rollout: { ...workload('web', { kind: 'Rollout', pod }), apiVersion: 'argoproj.io/v1alpha1' },
  Job: object('Job', 'web', { spec: { template } }, 'shop', 'batch/v1'),
  CronJob: object('CronJob', 'web', { spec: { jobTemplate: { spec: { template } } } }, 'shop', 'batch/v1'),
};

test.each(Object.keys(KINDS))('a sidecar and an init container of a %s', async (kind) => {
  const changes = [
    change('set_image', 'web', { container: 'migrate', tag: 'v2' }),
    change('set_env', 'web', { container: 'proxy', env: { A: 'b' } }),
  ];
  const repo = makeRepo({ 'shop/web.yaml': yaml(KINDS[kind]) });
  expect((await edit(repo, ...changes)).replace(/^([+-]) +/gm, '$1')).toBe(
    'shop/web.yaml:\n+env:\n+- name: A\n+value: b\n-image: app:v1\n+image: app:v2',
  );
  const overlay = (namespace) => `namespace: ${namespace}\nresources: [../base]\n`;
  const shared = makeRepo({
    'base/web.yaml': yaml(KINDS[kind]),
    'base/kustomization.yaml': 'resources: [web.yaml]\n',
    'shop/kustomization.yaml': overlay('shop'),
    'prod/kustomization.yaml': overlay('prod'),
  });
  expect((await propose(shared, changes)).facts).toMatchObject({
    files: ['shop/kustomization.yaml'],
    objects: [{ target: 'shop', fields: [{}, {}] }],
  });
});

test('a Job with a generated name goes by its prefix', async () => {
  const files = {
    'shop/job.yaml': yaml({ ...KINDS.Job, metadata: { generateName: 'migrate-', namespace: 'shop' } }),
  };
  expect(await edit(files, change('set_image', 'migrate-', { container: 'proxy', tag: 'v2' })))
    .toMatchInlineSnapshot(`
    "shop/job.yaml:
    -          image: proxy:v1
    +          image: proxy:v2"
  `);
});

test('a tag that ends like a generated hash is still a change', async () => {
  expect(await edit(WEB, change('set_image', 'web', { tag: 'v1-2456789bcd' }))).toMatchInlineSnapshot(`
    "shop/web.yaml:
    -          image: reg.test/web:v1
    +          image: reg.test/web:v1-2456789bcd"
  `);
});

test('replicas that an autoscaler owns are refused, and the remedy changes the autoscaler', async () => {
  const spec = {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    minReplicas: 2,
    maxReplicas: 8,
  };
  const repo = makeRepo({
    'shop/all.yaml': yaml(
      workload('web', { replicas: null }),
      object('HorizontalPodAutoscaler', 'web', { spec }, 'shop', 'autoscaling/v2'),
    ),
  });
  const { verdict } = await propose(repo, change('scale', 'web', { replicas: 5 }));
  expect(verdict.reasons).toContainEqual(
    expect.objectContaining({
      rule: 'autoscaler-conflict',
      effect: 'refuse',
      remedy: expect.stringContaining('minReplicas'),
    }),
  );
  expect(
    await edit(
      repo,
      change('patch', 'web', { kind: 'HorizontalPodAutoscaler', patch: { spec: { minReplicas: 5 } } }),
    ),
  ).toMatchInlineSnapshot(`
    "shop/all.yaml:
    -  minReplicas: 2
    +  minReplicas: 5"
  `);
});

test("a folder's last object can be deleted", async () => {
  expect(await edit({ 'shop/settings.yaml': yaml(settings()) }, change('delete', 'settings'))).toMatch(
    /^(-.*\n?){7}$/,
  );
});

test.each([change('rollout_restart', 'web'), change('set_image', 'web', { tag: 'v2' })])(
  '$action on a Rollout that borrows its template points to the owner',
  async (asked) => {
    const spec = { replicas: 2, workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'pods' } };
    const rollout = object('Rollout', 'web', { spec }, 'shop', 'argoproj.io/v1alpha1');
    const { verdict } = await propose(makeRepo({ 'shop/web.yaml': yaml(rollout) }), asked);
    expect(verdict.reasons).toMatchObject([
      { rule: 'cannot-edit', message: expect.stringContaining('from Deployment `pods`') },
    ]);
  },
);
