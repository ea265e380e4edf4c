import { expect, test, vi } from 'vitest';
import { addNode } from '../../lab/kubernetes/kubelet.ts';
import { eventually } from '../support/github.ts';
import { generated } from './support/generated.ts';
import { argo, AS_FLUX, flux, useCluster } from './support/lab.ts';
import { image } from './support/objects.ts';
import { SCENARIOS } from './support/scenarios.ts';
import {
  cutBackOffShort,
  isSettled,
  isWorkload,
  list,
  podsIn,
  revisionsIn,
  wasRefusedAPod,
  watchPods,
} from './support/witness.ts';

const SEED = Number(process.env.ORACLE_SEED ?? 1);
const RUNS = Number(process.env.ORACLE_RUNS ?? 20);
const BAD_IMAGE = 'reg.test/web:never-ready';

vi.setConfig({ maxConcurrency: 8 });
const newPlace = useCluster(async ({ api, kubelet }) => {
  kubelet.withhold(BAD_IMAGE);
  for (const n of [1, 2, 3, 4]) await addNode(api, `node-${n}`, { pool: n % 2 ? 'odd' : 'even' });
});
const stillBlocked: any[] = [];

const until = (what, holds) =>
  eventually(async () => (await holds()) || Promise.reject(new Error(`never: ${what}`)));

const settles = (place, type, objects) =>
  until('the rollout finishes', async () => {
    if (await isSettled(place, type, objects)) return true;
    if (await wasRefusedAPod(place)) await cutBackOffShort(place, type);
    return false;
  });

/** As Argo CD does by default, or as Flux does. Quotas go first, and are counted before a pod meets them. */
async function sync(place, scenario, objects, earlier: any[] = []) {
  const flags = scenario.flux ? AS_FLUX : [];
  const quotas = objects.filter(({ kind }) => kind === 'ResourceQuota');
  await place.apply(quotas, ...flags);
  if (quotas.length > 0)
    await eventually(async () => {
      const [{ spec, status }] = await list(place, 'v1', 'ResourceQuota');
      expect(status.hard).toEqual(spec.hard);
    });
  const others = objects.filter((one) => !quotas.includes(one));
  await place.apply(others, ...flags).catch(async (error) => {
    if (!scenario.flux?.force) throw error;
    await place.send(['delete', '--cascade=foreground'], others);
    await place.apply(others, ...flags);
  });
  await place.send(
    ['delete'],
    earlier.filter((old) => !objects.some(({ kind }) => kind === old.kind)),
  );
}

async function arrange(place, scenario, history, type) {
  for (const objects of history) {
    await sync(place, scenario, objects);
    await settles(place, type, objects);
  }
  let present = history.at(-1);
  if (scenario.byHand) {
    await place.kubectl(...scenario.byHand);
    await settles(place, type, present);
  }
  if (scenario.quota) await sync(place, scenario, [scenario.quota]);
  if (scenario.stuck) {
    present = [JSON.parse(JSON.stringify(scenario.stuck).replace(image(2), BAD_IMAGE))];
    await sync(place, scenario, present);
    await eventually(async () => {
      const [pods, [{ status }]] = [await podsIn(place), await list(place, type.apiVersion, type.kind)];
      expect(pods.filter(({ spec }) => spec.containers[0].image === BAD_IMAGE)).toHaveLength(
        scenario.pending,
      );
      expect(status.availableReplicas ?? status.numberAvailable).toBe(pods.length - scenario.pending);
    });
  }
  place.commit(present, { 'sync.yaml': place.text([scenario.flux ? flux(scenario.flux) : argo()]) });
  return present;
}

async function predictAndApply(scenario) {
  const place = await newPlace();
  const commits = scenario.commits.map((objects) => [objects].flat());
  const [next, type] = [commits.at(-1), commits.flat().find(isWorkload)];
  const present = await arrange(place, scenario, commits.slice(0, -1), type);

  const { facts } = await place.check(next);
  expect(facts.objects.filter(({ dryRun }) => dryRun !== 'passed')).toEqual([]);
  const isBlocked = facts.obstacles.length > 0;
  expect([isBlocked, 'either'], JSON.stringify(facts.obstacles)).toContain(scenario.blocked ?? false);

  const [earlier, watch] = [await revisionsIn(place, type.kind), await watchPods(place)];
  // A workload that the facts leave out is predicted to be left alone.
  const [fact = { pods: { replaced: 0, added: 0, removed: 0 }, minAvailable: watch.fewest() }]: any[] =
    facts.workloads;
  // With no new pod ready, a controller goes as low as it ever will.
  const release = place.cluster.kubelet.withhold({ namespace: place.namespace });
  await sync(place, scenario, next, present);
  if (!isBlocked)
    await until(`down to ${fact.minAvailable} available`, () => watch.fewest() <= fact.minAvailable);
  release();

  if (isBlocked) {
    await until('a pod is refused', () => wasRefusedAPod(place));
    await cutBackOffShort(place, type);
    stillBlocked.push({ place, type, next, watch, fact });
    return { predicted: { finishes: false }, observed: { finishes: await isSettled(place, type, next) } };
  }
  await settles(place, type, next);
  const pods = await watch.finish();
  const [name = '', number = null] =
    [...(await revisionsIn(place, type.kind))].toSorted((a, b) => b[1] - a[1])[0] ?? [];
  const hasRevision = fact.cause === 'change' && next.some(isWorkload);
  const restores = (number ?? 0) > (earlier.get(name) ?? Infinity) ? earlier.get(name) : undefined;
  return {
    predicted: {
      pods: fact.pods,
      minAvailable: fact.minAvailable,
      ...(hasRevision && {
        revision: fact.rollback?.becomes ?? fact.revision.to,
        restores: fact.rollback ? fact.revision.to : undefined,
      }),
    },
    observed: { pods, minAvailable: watch.fewest(), ...(hasRevision && { revision: number, restores }) },
  };
}

// The blocked ones go first, so that they have all the others' time to prove the prediction wrong.
const all: [string, any][] = [
  ...Object.entries(SCENARIOS),
  ...(await generated(SEED, RUNS)).map((one, index): any => [`seed ${SEED}, case ${index}`, one]),
];
test.concurrent.each(all.toSorted(([, a], [, b]) => Number(!a.blocked) - Number(!b.blocked)))(
  '%s',
  async (_name, scenario) => {
    const { predicted, observed } = await predictAndApply(scenario);
    expect(predicted, JSON.stringify(scenario)).toEqual(observed);
  },
);

test('no rollout with an obstacle has finished, or gone below its floor', async () => {
  for (const { place, type, next, watch, fact } of stillBlocked) {
    await watch.finish();
    expect(await isSettled(place, type, next), JSON.stringify(next)).toBe(false);
    expect(watch.fewest(), JSON.stringify(next)).toBeGreaterThanOrEqual(fact.minAvailable);
  }
});
