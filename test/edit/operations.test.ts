import { expect, test } from 'vitest';
import { cardAsText } from '../../src/card/text.ts';
import { intentSchema } from '../../src/intent/intent.ts';
import { revised } from '../../src/intent/revise.ts';
import { config, edit } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const hpa = (name, spec = {}) =>
  object(
    'HorizontalPodAutoscaler',
    name,
    { spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, maxReplicas: 4, ...spec } },
    'shop',
    'autoscaling/v2',
  );
const scaledBy = (autoscaler) => ({
  'shop/web.yaml': deployment('web'),
  'shop/scaler.yaml': yaml(autoscaler),
});

test.each([
  ['web-scaler', { name: 'web' }],
  ['web-scaler', { name: 'web', kind: 'Deployment' }],
  ['web-scaler', { name: 'web-scaler' }],
  ['web', { name: 'web' }],
])('the autoscaler %s is found by %j', async (name, choice) => {
  expect(
    await edit(scaledBy(hpa(name)), change('set_autoscaler', 'web', { ...choice, min: 1, max: 6 })),
  ).toBe('shop/scaler.yaml:\n-  maxReplicas: 4\n+  maxReplicas: 6');
});

test("KEDA's bounds have their own keys", async () => {
  const keda = object(
    'ScaledObject',
    'queue',
    { spec: { scaleTargetRef: { name: 'web' } } },
    'shop',
    'keda.sh/v1alpha1',
  );
  expect(await edit(scaledBy(keda), change('set_autoscaler', 'web', { min: 2 }))).toBe(
    'shop/scaler.yaml:\n+  minReplicaCount: 2',
  );
});

test('bounds that cross are an error, and a workload without an autoscaler has a way on', async () => {
  const raise = change('set_autoscaler', 'web', { min: 5 });
  await expect(edit(scaledBy(hpa('web')), raise)).rejects.toThrow('a minimum of 5 and a maximum of 4');
  await expect(edit(scaledBy(hpa('web')), change('set_autoscaler', 'web'))).rejects.toThrow(
    '`min`, `max` or both',
  );
  expect(
    (await propose(makeRepo({ 'shop/web.yaml': deployment('web') }), raise)).verdict.reasons,
  ).toMatchObject([
    { message: 'Git has no autoscaler for `shop/web`.', remedy: expect.stringContaining('`k8s.scale`') },
  ]);
});

test('a CronJob is suspended and resumed', async () => {
  const files = (more = {}) => ({
    'shop/job.yaml': yaml(
      object(
        'CronJob',
        'mail',
        {
          spec: {
            schedule: '0 3 * * *',
            ...more,
            jobTemplate: { spec: { template: workload('mail').spec.template } },
          },
        },
        'shop',
        'batch/v1',
      ),
    ),
  });
  const [suspend, resume] = [change('suspend', 'mail'), change('suspend', 'mail', { suspend: false })];
  expect(await edit(files(), suspend)).toBe('shop/job.yaml:\n+  suspend: true');
  expect(await edit(files({ suspend: true }), resume)).toBe(
    'shop/job.yaml:\n-  suspend: true\n+  suspend: false',
  );
  expect(await edit(files(), resume)).toBe('no-effect');
  expect(await edit({ 'shop/web.yaml': deployment('mail') }, suspend)).toBe('facts-unavailable');
});

test('a revision gives bounds as numbers, and `suspend` as true or false', () => {
  const changes = [change('set_autoscaler', 'web', { max: 6 }), change('suspend', 'mail')];
  expect(revised(intentSchema.parse({ changes }), 'max=5 1.min=2 suspend=false').changes).toMatchObject([
    { min: 2, max: 5 },
    { suspend: false },
  ]);
});

const overlay = (namespace, tag, more = '') =>
  `namespace: ${namespace}\n${more}resources: [../base]\nimages:\n  - name: reg.test/web\n    newTag: ${tag}\n`;
const environments = (more = '') =>
  makeRepo(
    {
      ...config({
        targets: ['staging', 'prod'].map((name) => ({ name, path: name })),
        agents: [
          { name: 'both', targets: ['*'], namespaces: ['*'] },
          { name: 'one-target', targets: ['prod'], namespaces: ['*'] },
          { name: 'one-namespace', targets: ['*'], namespaces: ['shop'] },
        ],
      }),
      'base/kustomization.yaml': 'resources: [web.yaml]\n',
      'base/web.yaml': deployment('web'),
      'staging/kustomization.yaml': overlay('shop-staging', 'v1', more),
      'prod/kustomization.yaml': overlay('shop', 'v1'),
    },
    { 'staging/kustomization.yaml': overlay('shop-staging', 'v2', more) },
  );
const promote = change('promote', 'web', { from: 'staging', target: 'prod' });

test.each(['', 'nameSuffix: -staging\n'])(
  'a promotion copies the image, and says where it is from: %j',
  async (more) => {
    const { lines, report } = await propose(environments(more), promote, { agent: 'both' });
    expect(lines).toEqual(['prod/kustomization.yaml:', '-    newTag: v1', '+    newTag: v2']);
    expect(report.background?.promotions).toMatchObject([
      { from: { target: 'staging', namespace: 'shop-staging' }, images: ['reg.test/web:v2'], live: null },
    ]);
    expect(cardAsText(report).replace(/\s+/g, ' ')).toMatch(
      /Git has had `?reg.test\/web:v2.* for \d.*whether it runs there is not known/,
    );
  },
);

test("a promotion reads nothing outside the agent's scope, and needs another workload", async () => {
  const repo = environments();
  const refused = await propose(repo, promote, { agent: 'one-target' });
  expect([refused.rules, JSON.stringify(refused.report).includes(':v2')]).toEqual([['out-of-scope'], false]);
  await expect(propose(repo, promote, { agent: 'one-namespace' })).rejects.toThrow(
    /no other workload like Deployment `shop\/web`$/,
  );
  await expect(propose(repo, { ...promote, from: 'prod' })).rejects.toThrow('no other workload');
  await expect(propose(repo, { ...promote, fromName: 'api' })).rejects.toThrow('`shop-staging/web`');
});
