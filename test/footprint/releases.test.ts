import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { releasesThatWorked } from '../../src/footprint/releases.ts';
import { RESTARTED_AT } from '../../src/kube/workload.ts';
import { hoursAgo, podsFrom } from '../support/running.ts';

/** The revisions that a controller keeps after these rollouts, an hour apart. `A1` is `A` after a restart. */
function revisionsAfter(rollouts: string[], keepsNumbers = true) {
  const kept = new Map();
  rollouts.forEach((name, index) => {
    const earlier = kept.get(name);
    const metadata = name[1] ? { annotations: { [RESTARTED_AT]: name[1] } } : undefined;
    kept.set(name, {
      number: index + 1,
      template: { ...(metadata && { metadata }), spec: { image: name[0] } },
      createdAt: earlier?.createdAt ?? hoursAgo(rollouts.length - index),
      earlierNumbers: earlier && keepsNumbers ? [...earlier.earlierNumbers, earlier.number] : [],
    });
  });
  return [...kept.values()].toSorted((a, b) => b.number - a.number);
}
const imagesOf = (revisions) =>
  releasesThatWorked(revisions)
    .map(({ revisions: [newest] }: any) => newest.template.spec.image)
    .join('');

test.each([
  ['A B C', 'BA'],
  ['A B B1', 'A'],
  ['A A1', ''],
  ['A B C B', 'A'],
  ['A B A', ''],
  ['A B C D B', 'A'],
  ['A B A C', 'A'],
  ['Z A B B1 A A2', 'Z'],
])('after %s, a rollback can go to %j', (rollouts, expected) => {
  for (const keepsNumbers of [true, false])
    expect(imagesOf(revisionsAfter(rollouts.split(' '), keepsNumbers))).toBe(expected);
});

test('a release that is tried again can be rolled back again', () => {
  expect(imagesOf(revisionsAfter(['A', 'B', 'A', 'B']))).toBe('A');
});

test('a release ran from its first rollout until the next release, through its restarts', () => {
  expect(releasesThatWorked(revisionsAfter(['A', 'A1', 'A2', 'B']))).toMatchObject([
    {
      startedAt: hoursAgo(4),
      endedAt: hoursAgo(1),
      revisions: [{ number: 3 }, { number: 2 }, { number: 1 }],
    },
  ]);
});

test.each([
  ['the one before it still has pods', { pods: podsFrom('u') }, {}, 'A'],
  ['the one before it outlived it', { stoppedAt: hoursAgo(0.5) }, {}, 'A'],
  ['its own pods are all down', {}, { pods: podsFrom('dd') }, 'A'],
  ['the one before it stopped in time', { stoppedAt: hoursAgo(1.9) }, {}, 'BA'],
  ['it serves', { pods: podsFrom('u') }, { pods: podsFrom('ud') }, 'BA'],
])('whether a release worked, where %s', (_name, ofA, ofB, expected) => {
  const [c, b, a] = revisionsAfter(['A', 'B', 'C']);
  expect(imagesOf([c, { ...b, ...ofB }, { ...a, ...ofA }])).toBe(expected);
});

test('repeated rollbacks never return to a release that one of them left', async () => {
  await fc.assert(
    fc.property(fc.array(fc.constantFrom('A', 'B', 'C', 'D', 'A1', 'B1'), { minLength: 1 }), (rollouts) => {
      const history: string[] = [...rollouts];
      const left: string[] = [];
      for (let [next] = imagesOf(revisionsAfter(history)); next; [next] = imagesOf(revisionsAfter(history))) {
        left.push(history.at(-1)![0]);
        expect(left).not.toContain(next);
        history.push(next);
      }
    }),
    { seed: 17, numRuns: 300 },
  );
});
