import { expect, test } from 'vitest';
import { checkAtMerge, trackPass } from '../../src/app/pull-request/last-pass.ts';
import { factsOf } from '../../src/footprint/facts.ts';
import { fakePullRequest, HEAD } from './fake-context.ts';

const at = (second) => new Date(Date.UTC(2027, 0, 1, 0, 0, second));
const facts = factsOf({ basis: 'dry-run', measuredAt: at(0).toISOString() });

/** Each write is a conclusion and its second. The merge comes at `mergedAt`, and facts expire at 50. */
test.each([
  ['a pass that stands', [[true, 10]], 20, 'passed'],
  ['a pass of the same second', [[true, 20]], 20, 'passed'],
  [
    'a withdrawal that crosses the merge',
    [
      [true, 10],
      [false, 21],
    ],
    20,
    'passed',
  ],
  [
    'a withdrawal just after the merge, in its second',
    [
      [true, 10],
      [false, 20.7],
    ],
    20.2,
    'passed',
  ],
  [
    'a withdrawal just before the merge, in its second',
    [
      [true, 10],
      [false, 20.2],
    ],
    20.7,
    'bypassed',
  ],
  [
    'an earlier withdrawal, and a write that crosses the merge',
    [
      [true, 10],
      [false, 15],
      [false, 21],
    ],
    20,
    'bypassed',
  ],
  [
    'a pass that comes after the merge',
    [
      [false, 10],
      [true, 21],
    ],
    20,
    'bypassed',
  ],
  [
    'a pass that is written again after the merge',
    [
      [true, 10],
      [true, 21],
    ],
    20,
    'passed',
  ],
  [
    'a second pass',
    [
      [true, 5],
      [false, 10],
      [true, 15],
    ],
    20,
    'passed',
  ],
  ['a pass whose facts are too old', [[true, 10]], 55, 'expired'],
])('%s', async (_name, writes: any, mergedAt, expected) => {
  const { context } = fakePullRequest({ item: { checkStatus: {} } });
  const report: any = {
    head: HEAD,
    code: 'c',
    base: HEAD,
    facts,
    review: { validUntil: at(50).toISOString() },
  };
  for (const [passes, second] of writes) {
    const isMerged = second > mergedAt;
    const data = {
      state: isMerged ? 'closed' : 'open',
      merged_at: isMerged ? 'then' : null,
      head: {},
      base: {},
    };
    (context.repo.api.pulls as any).get = async () => ({ data });
    const run: any = { head: HEAD, passes, changedAt: at(Math.floor(second)).toISOString() };
    await trackPass(context, { report } as any, run);
    await context.save({ checkStatus: { run } });
  }
  const { check, pass } = await checkAtMerge(context, at(Math.floor(mergedAt)));
  expect([check, pass?.code]).toEqual([expected, expected === 'bypassed' ? undefined : 'c']);
});
