import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { falseStatements, saysUnknown } from './false-statements.ts';
import { scenarioOf } from './generate/scenario.ts';
import { play } from './run/play.ts';
import { startWorld } from './run/world.ts';

/** Seeds and ranges of them, such as `7,101-400`. */
const SEEDS = (process.env.DIFFERENTIAL_SEEDS ?? '1-40').split(',').flatMap((range) => {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? [];
  if (first === undefined || Number(last) < Number(first))
    throw new Error(`DIFFERENTIAL_SEEDS has "${range}", which is no seed or range such as 7 or 101-400.`);
  return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
});

vi.setConfig({ maxConcurrency: 10, testTimeout: 900_000 });

let world;
beforeAll(async () => void (world = await startWorld()));
afterAll(() => world?.stop());

const results: any[] = [];

test.concurrent.each(SEEDS)('seed %i: no statement on the card is false', async (seed) => {
  const scenario = scenarioOf(seed, world.schemas);
  const story = `${scenario.controller}; ${scenario.story.join('; ')}`;
  const { facts, observed } = await play(world, scenario).catch((cause) => {
    throw new Error(story, { cause });
  });
  const wrong = falseStatements(facts, observed);
  results.push({ seed, story, facts, wrong, fails: observed.failure || observed.refusals.size > 0 });
  expect(wrong, story).toEqual([]);
});

test('at most 5% of the cards say "unknown"', () => {
  const share = (what, holds) => `${results.filter(holds).length} of ${results.length} ${what}`;
  const unknown = results
    .filter(({ facts }) => saysUnknown(facts))
    .map(({ seed, story, facts }) => `seed ${seed} (${story}): ${facts.unknown[0]?.reason}`);
  console.log(
    [
      share('have a false statement', ({ wrong }) => wrong.length > 0),
      share('fail to sync, or are refused a pod', ({ fails }) => fails),
      share('say "unknown"', ({ facts }) => saysUnknown(facts)),
      ...unknown,
    ].join('\n'),
  );
  expect(unknown.length).toBeLessThanOrEqual(Math.ceil(results.length * 0.05));
});
