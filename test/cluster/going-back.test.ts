import { expect, test } from 'vitest';
import { RESTARTED_AT } from '../../src/kube/workload.ts';
import { propose } from '../support/engine.ts';
import { eventually } from '../support/github.ts';
import { change, object } from '../support/manifests.ts';
import { useCluster } from './support/lab.ts';
import { image, set, web } from './support/objects.ts';

const newPlace = useCluster();

/** A place where these versions have been rolled out in turn. */
async function after(...versions) {
  const place = await newPlace();
  for (const objects of versions) await place.deploy([objects].flat());
  const act = (action, keys = {}) => change(action, 'web', { namespace: place.namespace, ...keys });
  const revert = () => ({ action: 'git.revert', commit: place.repo.git('rev-parse', 'HEAD') });
  const proposed = (...changes) => propose(place.repo, changes, place.ci);
  const outcome = async (...changes) => {
    const { verdict, rules, facts } = await proposed(...changes);
    return [verdict.decision, ...rules, facts.affectedPods].join(' ');
  };
  /** Rolls out a version whose pods never become ready, and waits until that many of them exist. */
  async function breakWith(objects, pods) {
    place.cluster.kubelet.withhold({ namespace: place.namespace }, 'CrashLoopBackOff');
    await place.apply(objects);
    place.commit(objects);
    await eventually(async () =>
      expect((await place.kubectl('get', 'pods')).match(/CrashLoopBackOff/g)).toHaveLength(pods),
    );
  }
  const deploy = (objects) => place.deploy(objects);
  return { ...place, deploy, act, revert, proposed, outcome, breakWith };
}

test('going back from a bad release asks for an approval under any name, and carries nothing along', async () => {
  const { act, revert, outcome, namespace } = await after(web(8, 1), web(8, 2));
  const undo = act('rollout_undo');
  for (const way of [undo, act('set_image', { tag: 'v1' }), revert()])
    expect(await outcome(way)).toBe('needs-approval max-affected-pods 8');
  for (const rider of [
    act('scale', { replicas: 9 }),
    act('scale', { replicas: 7 }),
    act('set_env', { env: { A: 'b' } }),
    act('rollout_restart'),
    act('patch', { kind: 'Deployment', patch: { spec: { minReadySeconds: 1 } } }),
    { action: 'k8s.create', manifest: object('ConfigMap', 'new', {}, namespace) },
  ])
    expect(await outcome(undo, rider), JSON.stringify(rider)).toMatch(/^refuse .*max-affected-pods/);
});

test('what changed along with the release may go back with it, and so may a count', async () => {
  const settings = (mode) => object('ConfigMap', 'settings', { data: { mode } });
  const { act, revert, outcome, deploy } = await after(
    [web(8, 1), settings('a')],
    [web(8, 2), settings('b')],
  );
  expect(await outcome(revert())).toBe('needs-approval max-affected-pods 8');
  await deploy([web(2, 2), settings('b')]);
  expect(await outcome(act('scale', { replicas: 8 }))).toBe('needs-approval max-affected-pods 6');
  expect(await outcome(act('scale', { replicas: 9 }))).toBe('refuse max-affected-pods 7');
});

test('a crash loop of one pod may be rolled back, or fixed', async () => {
  const recreate = { strategy: { type: 'Recreate' } };
  const { act, outcome, breakWith } = await after(web(1, 1, recreate));
  expect(await outcome(act('set_image', { tag: 'v2' }))).toBe('refuse singleton 1');
  await breakWith([web(1, 2, recreate)], 1);
  expect(await outcome(act('rollout_undo'))).toBe('allow 1');
  expect(await outcome(act('set_image', { tag: 'v3' }))).toBe('allow 1');
});

test('a stuck rollout may be rolled back, past a release that never came up', async () => {
  const { act, outcome, proposed, breakWith, kubectl } = await after(web(20, 1));
  await breakWith([web(20, 2)], 10);
  expect(await outcome(act('rollout_undo'))).toBe('allow 10');
  expect(await outcome(act('set_image', { tag: 'v3' }))).toBe('refuse max-affected-pods 25');
  await breakWith([web(20, 3)], 10);
  await eventually(async () =>
    expect((await kubectl('get', 'pods', '-o', 'json')).match(/web:v2/g)).toBeNull(),
  );
  const { facts, notes } = await proposed(act('rollout_undo'));
  expect(facts).toMatchObject({ goesBack: true, workloads: [{ images: [{ to: image(1) }] }] });
  expect(notes).toEqual(['It passes over revision 2 (it was rolled back, or never came up).']);
});

test.each([web, set])(
  'a rollback passes over a restart, and over what was rolled back (%#)',
  async (make) => {
    const restarted: any = make(2, 3);
    restarted.spec.template.metadata.annotations = { [RESTARTED_AT]: '2027-01-01T00:00:00Z' };
    const { act, proposed, deploy, repo } = await after(make(2, 1));
    // Revisions of a StatefulSet are told apart by their age, in whole seconds.
    for (const version of [make(2, 2), make(2, 3), restarted]) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      await deploy([version]);
    }
    const returning = async () =>
      [await proposed(act('rollout_undo')), await propose(repo, act('rollout_undo'))].map(
        ({ facts, rules }) => [facts.workloads[0]?.images[0].to, ...rules].join(' '),
      );
    expect(await returning()).toEqual([image(2), image(2)]);
    await deploy([make(2, 2)]);
    expect(await returning()).toEqual([image(1), image(1)]);
    expect((await proposed(act('rollout_undo', { toRevision: 3 }))).facts.goesBack).toBe(false);
    await deploy([make(2, 1)]);
    expect(await returning()).toEqual([' facts-unavailable', ' facts-unavailable']);
  },
);
