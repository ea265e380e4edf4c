// What changes in the cluster, or in Git, between a pass and its sync. The tests follow one another through one world.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../support/github.ts';
import { object, workload, yaml } from '../support/manifests.ts';
import { aroundMerges, CONFIG } from '../support/outcome.ts';
import { workTree } from '../support/repo.ts';
import { startQuickWorld } from '../support/world.ts';

const OVERLAY = 'apps/demo/kustomization.yaml';
const release = (name, tag) => ({ action: 'k8s.set_image', namespace: 'demo', name, tag });
const label = (value) => ({
  action: 'k8s.set_metadata',
  kind: 'Service',
  namespace: 'demo',
  name: 'payment',
  labels: { team: value },
});

let world, team;
const kubectl = (...words) => world.cluster.kubectl(['-n', 'demo', ...words]);
const rolledOut = (name) => kubectl('rollout', 'status', `deployment/${name}`);
async function scale(name, replicas) {
  await kubectl('scale', `deployment/${name}`, `--replicas=${replicas}`);
  await rolledOut(name);
}
async function fixByHand(tag) {
  await kubectl('set', 'image', 'deployment/payment-service', `*=registry.example.com/acme/pay:${tag}`);
  await rolledOut('payment-service');
}
const checkRuns = () => world.github.actions.runs.filter(({ inputs }) => inputs.kind === 'check').length;
const close = (number) => team.person.call(`PATCH /pulls/${number}`, { state: 'closed' });
async function passing(...changes) {
  const number = await team.propose(...changes);
  await team.person.checkBecomes(number, 'success');
  await team.sweep();
  return number;
}

beforeAll(async () => {
  team = aroundMerges((world = await startQuickWorld()));
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'cart' };
  const spec = { scaleTargetRef, minReplicas: 2, maxReplicas: 30 };
  const objects = [
    workload('web', { namespace: 'demo' }),
    workload('cart', { namespace: 'demo', replicas: null }),
    object('HorizontalPodAutoscaler', 'cart', { spec }, 'demo', 'autoscaling/v2'),
  ];
  const tree = workTree(world.seed.dir);
  const sha = tree.commit({
    [CONFIG]: `${tree.read('HEAD', CONFIG)}policy: { paceWindow: 1s }\n`,
    'apps/demo/more.yaml': yaml(...objects),
    [OVERLAY]: tree.read('HEAD', OVERLAY).replace('  - ../base', '  - ../base\n  - more.yaml'),
  });
  await tree.transfer('push', world.github.cloneUrl, 'main');
  await world.argocd.waitForSync(sha);
  await Promise.all([rolledOut('web'), scale('cart', 4)]);
});
afterAll(() => world?.stop());

describe('until the merge', () => {
  test('a pass holds while an autoscaler stays within the number on the card, and no longer', async () => {
    const number = await passing(release('cart', 'v2'));
    expect(await team.person.card(number)).toContain('holds up to 6 pods');
    const [runs, card] = [checkRuns(), await team.person.card(number)];
    await scale('cart', 6);
    await team.sweep();
    expect([checkRuns(), await team.person.card(number)]).toEqual([runs, card]);

    await scale('cart', 7);
    await team.sweep();
    expect((await team.person.checkBecomes(number, 'failure')).output.title).toContain('It affects 7 pods');

    // A pass is withdrawn before its card is rewritten.
    const code = await eventually(
      async () => /override ([\da-f]{8})/.exec(await team.person.card(number))![1],
    );
    await team.person.call(`POST /issues/${number}/comments`, {
      body: `/proviso override ${code} it is night`,
    });
    await team.person.checkBecomes(number, 'success');
    await scale('cart', 10);
    await team.sweep();
    await team.merge(number);
    const outcome = await team.outcome(number);
    expect(outcome).toContain('It is applied and healthy. Pods: predicted 7, observed 10.');
    expect(outcome).toContain('its autoscaler moved');
  });

  test('a pass is withdrawn when a fix by hand appears that its sync would undo', async () => {
    const number = await passing(label('one'));
    await scale('web', 9);
    await eventually(async () => {
      await team.sweep();
      expect(await team.person.card(number)).toContain('7 pods');
    });
    await team.person.checkBecomes(number, 'failure');
    await close(number);
    await scale('web', 2);
  });

  test('a write that leaves the change as large as it was costs no job', async () => {
    const number = await passing(release('web', 'v2'));
    const runs = checkRuns();
    await kubectl('annotate', 'deployment/web', 'note=seen');
    await team.sweep();
    expect(checkRuns()).toBe(runs);
    await team.person.checkBecomes(number, 'success');
    await close(number);
  });
});

describe('the outcome', () => {
  test('watches the workloads of a change that was to move none', async () => {
    const number = await passing(label('two'));
    await team.merge(number);
    expect(await team.outcome(number)).toContain(
      'It is applied, and moved no pods in 4 workloads. Pods: predicted 0, observed 0.',
    );
  });

  test('says that the prediction missed when the sync undoes a fix that came after the last look', async () => {
    const number = await passing(label('three'));
    await team.sweepIn(600);
    await fixByHand('hotfix');
    await team.merge(number);
    const outcome = await team.outcome(number);
    expect(outcome).toMatch(/^\*\*APPLIED\*\*.*the prediction missed\. Pods: predicted 0, observed 2\./);
    expect(outcome).toContain('`demo/payment-service`: predicted 0, observed 2; the sync changed it');
  });

  test("of two green merges in a row each passed, and neither is charged with the other's pods", async () => {
    const numbers = [await passing(release('web', 'v3')), await passing(release('payment-service', '3.0.0'))];
    world.github.webhooks.hold();
    await team.sweepIn(600);
    await team.merge(numbers[0]);
    await Promise.all([world.github.webhooks.release(), team.bypass(numbers[1])]);
    for (const number of numbers) {
      expect(await team.outcome(number)).toContain(
        'It is applied and healthy. Pods: predicted 2, observed 2.',
      );
      expect((await team.audit(number))[0]).toMatch(/check passed$/);
    }
  });
});
