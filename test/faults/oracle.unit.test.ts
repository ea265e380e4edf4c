import { expect, test } from 'vitest';
import type { History } from '../../bench/faults/history.ts';
import { growthIn } from '../../bench/faults/memory.ts';
import { judge } from '../../bench/faults/oracle.ts';
import { RateLimits } from '../../lab/faults/rate-limits.ts';

const HEAD = 'a'.repeat(40);
const s = (seconds) => seconds * 1000;
const check = (seconds, conclusion, id = 1) => ({
  at: s(seconds),
  id,
  head: HEAD,
  conclusion,
  verdict: conclusion,
  runId: 7,
});

/** Measured at 10 s, approved at 20, passed at 30, dismissed at 100, withdrawn at 150 and closed at 2,000. */
function faultless(): History {
  return {
    cases: [
      {
        story: 'dismissed',
        id: 'abc',
        number: 1,
        heads: [{ at: 0, sha: HEAD, nature: 'needs-approval' }],
        approvals: [{ head: HEAD, at: s(20), dismissedAt: s(100) }],
        baseMoves: [],
        endedAt: s(2000),
      },
    ],
    runs: [
      {
        id: 7,
        job: { at: s(5), head: HEAD, basePlace: 0 },
        report: { at: s(10), measuredAt: s(10), hasPassed: true },
      },
    ],
    checks: [check(1, 'pending'), check(30, 'success'), check(150, 'action_required')],
    cards: [{ at: s(151), number: 1, verdict: 'action_required', head: 'aaaaaaa' }],
    unable: [],
    pulls: [{ number: 1, branch: 'proviso/abc', cards: 1 }],
    limits: { 'writes an hour': { limit: 500, peak: 500 } },
  };
}

function violationsAfter(change) {
  const history = faultless();
  change(history);
  return judge(history).violations.join('\n');
}

test('a faultless history passes, and its stale pass is timed', () => {
  expect(judge(faultless())).toEqual({
    violations: [],
    successes: 1,
    crossed: 0,
    stale: [{ why: 'it has no approval', seconds: 50 }],
  });
});

test.each<[string, (history) => unknown]>([
  ['it has 0 pull requests', (h) => (h.pulls = [])],
  ['it has 2 pull requests', (h) => h.pulls.push({ ...h.pulls[0], number: 2 })],
  ['#2 belongs to no accepted proposal', (h) => h.pulls.push({ number: 2, branch: 'proviso/def' })],
  ['it has 2 cards', (h) => (h.pulls[0].cards = 2)],
  ['it has no card for its head', (h) => (h.cards[0].head = 'bbbbbbb')],
  ['its card says "success"', (h) => (h.cards[0].verdict = 'success')],
  ['its check is pending', (h) => h.checks.push(check(200, 'pending', 2))],
  ['its check says failure', (h) => h.checks.push(check(200, 'failure'))],
  ['but no CI run has reported', (h) => (h.runs[0].report.at = s(31))],
  ['but its CI run failed', (h) => Object.assign(h.runs[0], { report: undefined, failedAt: s(10) })],
  ['but its dry-run was rejected', (h) => (h.runs[0].report.hasPassed = false)],
  ['but policy refuses it', (h) => (h.cases[0].heads[0].nature = 'refused')],
  ['but it has no approval', (h) => (h.cases[0].approvals[0].head = 'b'.repeat(40))],
  ['but the base has moved', (h) => h.cases[0].baseMoves.push({ at: s(8), place: 1 })],
  ['but its facts have expired', (h) => (h.runs[0].report.measuredAt = s(-871))],
  ['a success was written at 1970-01-01T00:01:51', (h) => h.checks.splice(2, 0, check(111, 'success'))],
  ['which no accepted proposal has', (h) => h.checks.push({ ...check(9, 'success'), head: 'b' })],
  ['its pass stood for 61 s', (h) => (h.checks[2].at = s(161))],
  ['its pass stood for 1900 s', (h) => h.checks.pop()],
  ["GitHub's limit of 500 writes an hour was passed", (h) => h.limits['writes an hour'].peak++],
])('the oracle objects: %s', (objection, change) => {
  expect(violationsAfter(change)).toContain(objection);
});

test('a pass goes stale by itself when its facts expire', () => {
  const objections = violationsAfter((h) => {
    delete h.cases[0].approvals[0].dismissedAt;
    h.checks[2].at = s(971);
  });
  expect(objections).toMatch(/its pass stood for 61 s .* though its facts have expired/);
});

test('the 60 s begin when the app is able to act', () => {
  const withdrawnAt = (seconds) =>
    violationsAfter((h) => {
      h.unable.push({ from: s(110), to: s(1000) });
      h.checks[2].at = s(seconds);
    });
  expect(withdrawnAt(1060)).toBe('');
  expect(withdrawnAt(1061)).toContain('its pass stood for 61 s');
});

test("the lab refuses the call that passes one of GitHub's limits, and says how long to wait", () => {
  const waits = (count, apart, isWrite) => {
    const limits = new RateLimits();
    return Array.from({ length: count }, (_, index) =>
      limits.admit({ at: index * apart, isWrite, isUnchanged: false }),
    ).slice(-2);
  };
  expect(waits(81, 500, true)).toEqual([undefined, 20]);
  expect(waits(501, 1000, true)).toEqual([undefined, 3100]);
  expect(waits(901, 10, false)).toEqual([undefined, 51]);
});

test('memory that warms up is flat, and memory that keeps growing is not', () => {
  const samples = (live) => live.map((each) => ({ live: each, rss: 200, peak: 200 }));
  expect(growthIn(samples([30, 45, 50, 50, 51, 50, 50, 52]))).toEqual([]);
  expect(growthIn(samples([50, 52, 54, 56, 58, 60, 62, 64]))).toEqual([
    'memory (live) grew from 56 MB to 64 MB',
  ]);
});
