// Flux's CRDs are the real ones. Its controllers are not packaged, so the test applies each merge and writes the status.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCommand } from '../../lab/process/command.ts';
import { AS_FLUX, flux } from '../cluster/support/lab.ts';
import { eventually } from '../support/github.ts';
import { object, workload, yaml } from '../support/manifests.ts';
import { aroundMerges } from '../support/outcome.ts';
import { workTree } from '../support/repo.ts';
import { startQuickWorld } from '../support/world.ts';

const KUSTOMIZATION = '/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/shop';
const RELEASE = '/apis/helm.toolkit.fluxcd.io/v2/namespaces/shop/helmreleases/cart';

const withMode = (value) => ({ container: { env: [{ name: 'MODE', value }] } });
const cart = (mode) => workload('cart', withMode(mode));
const release = (mode) => {
  const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
  const spec = { interval: '1m', chart: { spec: { chart: './charts/cart', sourceRef } }, values: { mode } };
  return object('HelmRelease', 'cart', { spec }, 'shop', 'helm.toolkit.fluxcd.io/v2');
};
// Its name begins like the other's, and the other's selector matches its pods.
const canary = (mode) => {
  const deployment = workload('web-canary', withMode(mode));
  const labels = { app: 'web', track: 'canary' };
  deployment.spec.selector.matchLabels = deployment.spec.template.metadata.labels = labels;
  return deployment;
};
const queue = (replicas, mode) =>
  workload('queue', {
    kind: 'StatefulSet',
    replicas,
    ...withMode(mode),
    spec: { updateStrategy: { rollingUpdate: { partition: 2 } } },
  });

let world, team;
const apply = (...objects) => world.cluster.kubectl(['apply', ...AS_FLUX, '-f', '-'], yaml(...objects));
const rolledOut = (name) => world.cluster.kubectl(['-n', 'shop', 'rollout', 'status', name]);
const fileOf = (one) => [`app/${one.metadata.name}.yaml`, yaml(one)];

async function merge(...objects) {
  const number = await team.open(() => Object.fromEntries(objects.map(fileOf)));
  return { number, revision: `main@sha1:${await team.merge(number)}` };
}

async function report(path, reason, message, more = {}) {
  const { api } = world.cluster;
  const observedGeneration = (await api.get(path)).metadata.generation;
  const status = reason.endsWith('Succeeded') ? 'True' : 'False';
  const lastTransitionTime = new Date().toISOString().replace(/\.\d+/, '');
  const conditions = [{ type: 'Ready', status, reason, message, observedGeneration, lastTransitionTime }];
  await api.patch(`${path}/status`, { status: { observedGeneration, conditions, ...more } });
}
const reportApplied = (revision) =>
  report(KUSTOMIZATION, 'ReconciliationSucceeded', `Applied revision: ${revision}`, {
    lastAppliedRevision: revision,
    lastAttemptedRevision: revision,
  });

async function expectSilence(number) {
  await team.nextLook(KUSTOMIZATION);
  expect(await team.comment(number)).toBeUndefined();
}

beforeAll(async () => {
  team = aroundMerges((world = await startQuickWorld({ argocd: false })));
  const components = '--components=kustomize-controller,helm-controller';
  const installation = await runCommand('flux', ['install', '--export', components], { dir: world.dir });
  const definitions = installation.split(/^---\n/m).filter((one) => /^kind: CustomResourceDef/m.test(one));
  await world.cluster.kubectl(['create', '-f', '-'], definitions.join('---\n'));
  await apply(...['flux-system', 'shop'].map((name) => object('Namespace', name, {}, null)));

  const kustomization = flux({ interval: '1m' });
  const objects = [workload('web', withMode('a')), queue(2, 'b'), release('a')];
  const tree = workTree(world.seed.dir);
  tree.commit({
    'flux/shop.yaml': yaml(kustomization),
    'charts/cart/Chart.yaml': yaml({ apiVersion: 'v2', name: 'cart', version: '1.0.0' }),
    'charts/cart/templates/cart.yaml': yaml(cart('{{ .Values.mode }}')),
    ...Object.fromEntries(objects.map(fileOf)),
  });
  await tree.transfer('push', world.github.cloneUrl, 'main');
  await eventually(() => apply(kustomization, release('a'), cart('a'), canary('a'), queue(2, 'a')));
  await rolledOut('statefulset/queue');
  // The partition keeps both of the queue's pods on the template from before.
  await apply(...objects);
  await Promise.all(['deployment/web', 'deployment/cart'].map(rolledOut));
});
afterAll(() => world?.stop());

test('a Kustomization is followed to its workloads, each with its own pods alone', async () => {
  const changed = [workload('web', withMode('b')), queue(3, 'b')];
  const { number, revision } = await merge(...changed);
  await apply(canary('b'), ...changed);
  await expectSilence(number);
  await reportApplied(revision);
  const outcome = await team.outcome(number);
  expect(outcome).toMatch(/^\*\*APPLIED\*\*.*predicted 3, observed 3\./);
  expect(outcome).toContain('`shop/web`: predicted 2, observed 2');
  expect(outcome).toContain('`shop/queue`: predicted 1, observed 1');
});

test("a Kustomization that fails gives Flux's reason, and its HelmRelease is not asked", async () => {
  await report(RELEASE, 'UpgradeFailed', 'an earlier upgrade timed out');
  const { number, revision } = await merge(release('b'));
  await report(KUSTOMIZATION, 'ReconciliationFailed', 'admission webhook denied the request', {
    lastAttemptedRevision: revision,
  });
  const outcome = await team.outcome(number);
  expect(outcome).toMatch(/^\*\*FAILED\*\*.*Flux Kustomization `shop` could not apply it: admission webhook/);
  expect(outcome).not.toContain('HelmRelease');
});

test('a HelmRelease counts once it has upgraded to the new values', async () => {
  await report(RELEASE, 'UpgradeSucceeded', 'Helm upgrade succeeded');
  const { number, revision } = await merge(release('c'));
  await apply(release('c'));
  await reportApplied(revision);
  await expectSilence(number);
  await apply(cart('c'));
  await report(RELEASE, 'UpgradeSucceeded', 'Helm upgrade succeeded');
  expect(await team.outcome(number)).toMatch(/^\*\*APPLIED\*\*.*predicted 2, observed 2\./);
});

test('a HelmRelease that is still ready from before its chart changed does not count, and its failure does', async () => {
  const number = await team.open(() => ({
    'charts/cart/Chart.yaml': yaml({ apiVersion: 'v2', name: 'cart', version: '1.0.1' }),
    'charts/cart/templates/cart.yaml': yaml(cart('fixed')),
  }));
  await reportApplied(`main@sha1:${await team.merge(number)}`);
  await expectSilence(number);
  await report(RELEASE, 'UpgradeFailed', 'pre-upgrade hooks failed');
  expect(await team.outcome(number)).toMatch(
    /^\*\*FAILED\*\*.*Flux HelmRelease `cart` could not apply it: pre-upgrade hooks failed/,
  );
});

test('a deletion, a bare ReplicaSet and a bare Pod are followed too', async () => {
  const replicaSet = workload('batch', { kind: 'ReplicaSet' });
  const added = [replicaSet, object('Pod', 'probe', { spec: replicaSet.spec.template.spec })];
  const number = await team.open(() => ({ 'app/web.yaml': null, ...Object.fromEntries(added.map(fileOf)) }));
  await team.person.checkBecomes(number, 'action_required');
  const sha = await team.bypass(number);
  await apply(...added);
  await world.cluster.kubectl(['-n', 'shop', 'delete', 'deployment/web']);
  await reportApplied(`main@sha1:${sha}`);
  const outcome = await team.outcome(number);
  expect(outcome).toMatch(/^\*\*APPLIED\*\*.*predicted 5, observed 5\./);
  expect(outcome).toContain('It was merged without a passing check.');
});

test.each(['app', 'ci'])('the %s identity can read all that following needs', async (identity) => {
  const kinds = [
    'kustomizations,helmreleases,pods,replicationcontrollers,jobs,cronjobs',
    'deployments,replicasets,statefulsets,daemonsets,controllerrevisions',
  ];
  const kubeconfig = world.cluster.kubeconfigs[identity];
  const found = await world.cluster.kubectl(['--kubeconfig', kubeconfig, 'get', '-A', kinds.join()]);
  expect(found).toContain('helmrelease.helm.toolkit.fluxcd.io/cart');
});
