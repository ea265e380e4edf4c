import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { factsOf } from '../../src/footprint/facts.ts';
import { parseConfig } from '../../src/model/config.ts';
import { targetAt } from '../../src/model/target.ts';
import { ObjectSet } from '../../src/model/world.ts';
import { judge } from '../../src/risk/judge.ts';
import { workload } from '../support/manifests.ts';

function verdictFor(changes, policy) {
  const observations = changes.map(({ from, to, rolls }, index) => {
    const after = workload(`w${index}`, { replicas: to, image: rolls ? 'v2' : 'v1' });
    return {
      object: after,
      after,
      before: workload(`w${index}`, { replicas: from, image: 'v1' }),
      revisions: [],
      dryRun: 'not-run',
      note: null,
    };
  });
  const world = { before: new ObjectSet(), after: new ObjectSet(), absent: new Set(), unread: [] };
  const observed = [{ target: targetAt('shop', 'shop'), observations, drifted: [], secrets: [], world }];
  const facts = factsOf({ basis: 'git', measuredAt: '2027-01-01T00:00:00Z', observed });
  return judge(facts, parseConfig(JSON.stringify({ policy })).policy, {
    actor: { kind: 'agent', scope: null },
    request: null,
  });
}

/** Every count that a remedy offers: `at most 7`, `keep 2, or 3 to 7`. */
function countsIn(remedy) {
  return [...remedy.replace(/`[^`]*`/g, '').matchAll(/(\d+)(?: to (\d+))?(?!\d| pod)/g)].flatMap(
    ([, low, high = low]) =>
      Array.from({ length: Number(high) - Number(low) + 1 }, (_, index) => Number(low) + index),
  );
}

test('a count that a remedy names is refused by no limit', async () => {
  const size = fc.integer({ min: 0, max: 12 });
  const policies = fc.record({
    maxAffectedPods: fc.integer({ min: 0, max: 8 }),
    denySingleton: fc.boolean(),
  });
  let offers = 0;
  await fc.assert(
    fc.property(
      fc.record({ from: size, to: size, rolls: fc.boolean() }),
      fc.nat(3),
      policies,
      (change, othersAdded, policy) => {
        const other = { from: 2, to: 2 + othersAdded, rolls: false };
        for (const { remedy } of verdictFor([change, other], policy).reasons) {
          for (const to of countsIn(remedy)) {
            const followed = remedy.includes('shop/w0')
              ? [{ ...change, to }, other]
              : [change, { ...other, to }];
            // Another workload's own refusal was listed beside this one, with a remedy of its own.
            const isOthers = ({ message }) => message.includes('shop/w0') && !remedy.includes('shop/w0');
            expect(
              verdictFor(followed, policy).reasons.filter((reason) => !isOthers(reason)),
              remedy,
            ).toEqual([]);
            offers++;
          }
        }
      },
    ),
    { seed: 3, numRuns: 1500 },
  );
  expect(offers).toBeGreaterThan(500);
});

test.each([
  [{ from: 60, to: 2 }, 'max-affected-pods', 'Scale `shop/w0` to at least 55 replicas.'],
  [{ from: 3, to: 1 }, 'singleton', 'For `shop/w0`, keep 3, or 2, or 4 to 8 replicas.'],
  [
    { from: 1, to: 1, rolls: true },
    'singleton',
    'Scale `shop/w0` to 2 replicas, first or in the same intent.',
  ],
  [{ from: 9, to: 9, rolls: true }, 'max-affected-pods', expect.stringContaining('`escalate: true`')],
])('%j fails %s', (change, rule, remedy) => {
  expect(verdictFor([change], {}).reasons).toMatchObject([{ rule, remedy }]);
});
