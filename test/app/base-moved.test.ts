import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { baseMovedUnder } from '../../src/app/jobs/base-moved.ts';
import { baseOf, check } from '../support/engine.ts';
import { application, deployment, object, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const web = (tag, more = {}) =>
  deployment('web', {
    image: `reg.test/web:${tag}`,
    container: { envFrom: [{ configMapRef: { name: 'web-settings' } }] },
    ...more,
  });
const configMap = (name, value) => yaml(object('ConfigMap', name, { data: { value } }));
const service = (app, port) =>
  yaml(object('Service', app, { spec: { selector: { app }, ports: [{ port }] } }));
const inGroup = (apiVersion, kind, spec, namespace: string | null = 'shop') =>
  yaml(object(kind, 'one', { spec }, namespace, apiVersion));

const SHOP = {
  'argocd/shop.yaml': yaml(application('shop', { path: 'shop' })),
  'shop/web.yaml': web('v1'),
  'shop/web-settings.yaml': configMap('web-settings', 'a'),
  'shop/web-service.yaml': service('web', 80),
  'shop/cart.yaml': deployment('cart'),
  'shop/cart-settings.yaml': configMap('cart-settings', 'a'),
};

/** Measures a change, commits other files to its base, and says whether it must be measured again. */
async function isAffected(files, change, merged) {
  const repo = makeRepo(files);
  const { base, head, facts } = await check(repo, change);
  repo.git('reset', '--hard', base);
  repo.commit(merged);
  const subject = { base, head, configuredBy: base, origin: { defaultBranches: ['main'] } };
  const job: any = { id: randomUUID(), subject, provisional: facts, result: null };
  return baseMovedUnder(job, await baseOf(repo));
}

test.each([
  [
    'a ConfigMap that it does not read',
    false,
    { 'shop/cart-settings.yaml': configMap('cart-settings', 'b') },
  ],
  ['another workload', false, { 'shop/cart.yaml': deployment('cart', { replicas: 5 }) }],
  ["another workload's Service", false, { 'shop/cart-service.yaml': service('cart', 80) }],
  ['a comment in its own file', false, { 'shop/web.yaml': `# The shop's front.\n${web('v1')}` }],
  ["another namespace's quota", false, { 'shop/quota.yaml': inGroup('v1', 'ResourceQuota', {}, 'other') }],
  ['the policy', false, { '.github/proviso.yml': 'policy: {maxAffectedPods: 1}' }],
  ['the prices', true, { '.github/proviso.yml': 'prices: {cpuHour: 9}' }],
  ['its own object', true, { 'shop/web.yaml': web('v1', { replicas: 9 }) }],
  ['its own line', true, { 'shop/web.yaml': web('v3') }],
  ['a ConfigMap that it reads', true, { 'shop/web-settings.yaml': configMap('web-settings', 'b') }],
  ['its Service', true, { 'shop/web-service.yaml': service('web', 81) }],
  ["its namespace's quota", true, { 'shop/quota.yaml': inGroup('v1', 'ResourceQuota', {}) }],
  ['an admission policy', true, { 'shop/policy.yaml': inGroup('kyverno.io/v1', 'ClusterPolicy', {}, null) }],
  [
    'a new autoscaler for it',
    true,
    {
      'shop/scaler.yaml': inGroup('autoscaling/v2', 'HorizontalPodAutoscaler', {
        scaleTargetRef: { kind: 'Deployment', name: 'web' },
        maxReplicas: 9,
      }),
    },
  ],
  [
    'how its application syncs',
    true,
    { 'argocd/shop.yaml': yaml(application('shop', { path: 'shop' }, { syncPolicy: {} })) },
  ],
])('a merge that changes %s affects a release: %s', async (_what, expected, merged) => {
  expect(await isAffected(SHOP, { 'shop/web.yaml': web('v2') }, merged)).toBe(expected);
});

test('an overlay that pins the present tag changes no object, and yet undoes the release', async () => {
  const resources = ['web.yaml', 'cart.yaml'];
  const pinning = (name, newTag) => ({
    'shop/kustomization.yaml': yaml({ resources, images: [{ name: `reg.test/${name}`, newTag }] }),
  });
  const files = { ...SHOP, 'shop/kustomization.yaml': yaml({ resources }) };
  expect(await isAffected(files, { 'shop/web.yaml': web('v2') }, pinning('web', 'v1'))).toBe(true);
  expect(await isAffected(files, { 'shop/web.yaml': web('v2') }, pinning('cart', 'v7'))).toBe(false);
});

test("a chart's template may act only in the cluster, and another service's values cannot", async () => {
  const values = (front, cart) => ({ 'shop/values.yaml': `web: ${front}\n\n\n\ncart: ${cart}\n` });
  const template = (name) =>
    deployment(name, { image: `reg.test/${name}:TAG` }).replace('TAG', `{{ .Values.${name} }}`);
  const files = {
    'argocd/shop.yaml': SHOP['argocd/shop.yaml'],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'shop/templates/web.yaml': template('web'),
    'shop/templates/cart.yaml': template('cart'),
    ...values('v1', 'v1'),
  };
  const gated = `${template('web')}{{- if .Capabilities.APIVersions.Has "example.com/v1" }}\n  paused: true\n{{- end }}\n`;
  expect(await isAffected(files, values('v2', 'v1'), values('v1', 'v2'))).toBe(false);
  expect(await isAffected(files, values('v2', 'v1'), { 'shop/templates/web.yaml': gated })).toBe(true);
});
