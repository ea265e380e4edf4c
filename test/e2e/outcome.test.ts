import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { APPLICATIONS } from '../../lab/argo/application.ts';
import { eventually } from '../support/github.ts';
import { aroundMerges } from '../support/outcome.ts';
import { startQuickWorld } from '../support/world.ts';

const OVERLAY = 'apps/demo/kustomization.yaml';
const PAYMENTS = '/apis/apps/v1/namespaces/demo/deployments/payment-service';
const image = (tag) => `registry.example.com/acme/pay:${tag}`;
const release = (tag) => ({ action: 'k8s.set_image', namespace: 'demo', name: 'payment-service', tag });
const scaledTo = (count) => (read) => ({ [OVERLAY]: read(OVERLAY).replace(/count: \d+/, `count: ${count}`) });

// Each group has one world, and its tests follow one another through it.
let world, team;
function useWorld(options = {}) {
  beforeAll(async () => void (team = aroundMerges((world = await startQuickWorld(options)))));
  afterAll(() => world?.stop());
}
const liveImage = async () => (await world.cluster.api.get(PAYMENTS)).spec.template.spec.containers[0].image;
const observeRuns = () => world.github.actions.runs.filter(({ inputs }) => inputs.kind === 'observe');
const syncAutomatically = (isOn) =>
  world.cluster.api.patch(`${APPLICATIONS}/demo`, {
    spec: { syncPolicy: { automated: isOn ? { prune: true } : null } },
  });

async function expectGoodRelease() {
  const number = await team.propose(release('2.0.0'));
  const sha = await team.merge(number);
  expect((await team.outcome(number)).split('\n\n').slice(0, -1)).toEqual([
    `**APPLIED** · merge \`${sha.slice(0, 7)}\`<br>It is applied and healthy. Pods: predicted 2, observed 2.`,
  ]);
  expect(await team.audit(number)).toEqual([
    expect.stringMatching(/ merge .* approver check passed$/),
    expect.stringMatching(/ outcome .* APPLIED: .* observed 2\.$/),
  ]);
}

describe('followed by the app', () => {
  useWorld();

  test('a good release is reported as predicted, with no CI job', async () => {
    await expectGoodRelease();
    expect(observeRuns()).toEqual([]);
  });

  test('a release that never becomes ready fails, stays, and is restored by /proviso revert and a merge', async () => {
    await team.setPolicy({ followFor: '4s' });
    onTestFinished(world.cluster.kubelet.withhold(image('2.1.0')));
    const number = await team.propose(release('2.1.0'));
    await team.merge(number);
    const failure = await team.outcome(number, '**NOT APPLIED**');
    expect(failure).toMatch(/^\*\*FAILED\*\*.*payment-service.*1 new pod not ready \(Pending\)/);
    expect(failure).toContain('`/proviso revert`');
    expect((await team.person.pulls()).filter(({ state }) => state === 'open')).toEqual([]);
    expect(await liveImage()).toBe(image('2.1.0'));

    await team.setPolicy({});
    await team.person.call(`POST /issues/${number}/comments`, { body: '/proviso revert' });
    await eventually(async () => expect(await team.person.pulls()).toHaveLength(number + 1));
    await team.merge(number + 1);
    // The two old pods never left, so only the one that was stuck goes.
    expect(await team.outcome(number + 1)).toMatch(/^\*\*APPLIED\*\*.*predicted 1, observed 1\./);
    expect(await liveImage()).toBe(image('2.0.0'));
  });

  test('a late sync of a descendant counts, and its pods are counted from what the sync found', async () => {
    await team.setPolicy({ followFor: '1s', factsTtl: '1s' });
    await syncAutomatically(false);
    const number = await team.open(scaledTo(3));
    await team.merge(number);
    expect(await team.outcome(number)).toMatch(/^\*\*NOT APPLIED\*\*.*Argo CD application `demo` has not/);

    await world.cluster.api.patch(PAYMENTS, { spec: { replicas: 7 } });
    const descendant = await team.setPolicy({ factsTtl: '1s' });
    await world.argocd.refresh(descendant);
    // A pod counts as old once it is older than clocks may differ.
    await sleep(3000);
    await team.nextLook(`${APPLICATIONS}/demo`);
    await syncAutomatically(true);
    const outcome = await team.outcome(number, '**NOT APPLIED**');
    expect(outcome).toMatch(/^\*\*APPLIED\*\*.*predicted 1, observed 4\./);
    expect(outcome).toMatch(/It was synced \d+ seconds after the merge/);
    expect((await team.audit(number)).at(-1)).toMatch(/APPLIED: .* It was synced \d+ seconds after/);
  });

  test('a merge that came before any check is followed, and recorded as a bypass', async () => {
    await team.setPolicy({});
    world.github.webhooks.hold();
    const number = await team.open(scaledTo(5));
    await team.bypass(number);
    await world.github.webhooks.release();
    const outcome = await team.outcome(number);
    expect(outcome).toMatch(/^\*\*APPLIED\*\*.*predicted unknown, observed 2\./);
    expect(outcome).toContain('It was merged without a passing check.');
    expect((await team.audit(number))[0]).toMatch(/ second-approver check bypassed$/);
  });
});

describe('followed by a CI job, where the app has no cluster', () => {
  useWorld({ appEnv: { KUBECONFIG: undefined } });

  test('a good release is reported as predicted', async () => {
    await expectGoodRelease();
    expect(observeRuns()).toHaveLength(1);
  });

  test('a release that passes its progress deadline fails, and a merge after the validity is recorded', async () => {
    await team.setPolicy({ factsTtl: '2s' });
    await world.cluster.api.patch(PAYMENTS, { spec: { progressDeadlineSeconds: 2 } });
    onTestFinished(world.cluster.kubelet.withhold(image('2.1.0')));
    const number = await team.propose(release('2.1.0'));
    await team.person.checkBecomes(number, 'action_required');
    await team.bypass(number);
    const failure = await team.outcome(number);
    expect(failure).toMatch(/^\*\*FAILED\*\*.*1 new pod not ready \(Pending\); its progress deadline passed/);
    expect(failure).toContain('It was merged after its facts had expired.');
    expect((await team.audit(number))[0]).toMatch(/ check expired$/);

    await team.setPolicy({});
    await team.person.call(`POST /issues/${number}/comments`, { body: '/proviso revert' });
    await eventually(async () => expect(await team.person.pulls()).toHaveLength(number + 1));
    await team.merge(number + 1);
    expect(await team.outcome(number + 1)).toMatch(/^\*\*APPLIED\*\*.*predicted 1, observed 1\./);
    expect(await liveImage()).toBe(image('2.0.0'));
  });
});
