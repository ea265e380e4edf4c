import { expect, test } from 'vitest';
import { lookAtMetric, metricAfter } from '../../src/app/pull-request/watch-metric.ts';
import { assertRunbooksAreIntents } from '../../src/intent/runbook.ts';
import { startListener } from '../support/monitoring.ts';

const at = (minute) => new Date(Date.UTC(2027, 0, 1, 3, minute));
const queries = [{ name: 'errors', query: 'errors{namespace="$namespace"}' }];

/** One look a minute, at a metric that must stay below 1 for two minutes, and has four to get there. */
test.each([
  [5, [5, 0, 0, 0], 'recovered'],
  [5, [0, 0], 'watching'],
  [5, [0, 0, 5, 0, 5], 'not-recovered'],
  [5, [1, 1, 1, 1, 1], 'not-recovered'],
  [5, [5, 5, 5, 5, 0, 0, 0], 'recovered'],
  [5, [0, 'no series', 0, 'no series', 'no series'], 'unknown'],
  [0, [0, 0, 0], 'unaffected'],
  [0, [5, 5, 5, 5, 5], 'not-recovered'],
])('from %d at the merge, %j is %s', (atMerge, looks, state) => {
  let metric: any = { state: 'watching', atMerge, withinSince: null, until: at(4).toISOString() };
  for (const [minute, look] of looks.entries()) {
    expect(metric.state).toBe('watching');
    metric = metricAfter(metric, look, { below: 1, holdSeconds: 120 }, at(minute));
  }
  expect(metric.state).toBe(state);
});

const intent = (bound): any => ({
  expect: { query: 'errors', ...bound },
  changes: [{ action: 'k8s.rollout_undo', namespace: 'shop', name: 'web' }],
});
const outcome: any = { prediction: { mergedAt: at(0).toISOString() } };

test.each([
  [{ below: 1 }, ['0', '3', '2'], { latest: 3, withinSince: null }],
  [{ above: 1 }, ['3', '2'], { latest: 2, withinSince: expect.any(String) }],
  [{ below: 1 }, ['0', 'NaN'], { latest: null, cause: 'the query gives a value that is not a number' }],
  [{ below: 1 }, [], { latest: null, cause: 'the query gives no series' }],
])('%j is held against the worst of %j', async (bound, values, expected) => {
  const result = values.map((value) => ({ metric: {}, value: [60, value] }));
  const server = await startListener(() =>
    JSON.stringify({ status: 'success', data: { resultType: 'vector', result } }),
  );
  const look = lookAtMetric({ url: server.url, token: undefined }, { queries }, intent(bound), outcome);
  expect((await look.finally(server.stop)).metric).toMatchObject({ state: 'watching', ...expected });
});

test('without a Prometheus the metric is not known, at once', async () =>
  expect((await lookAtMetric(undefined, { queries }, intent({ below: 1 }), outcome)).metric.state).toBe(
    'unknown',
  ));

test("a runbook's mistake shows when it is written", () =>
  expect(() =>
    assertRunbooksAreIntents(JSON.stringify({ runbooks: [{ intent: intent({ below: 1 }) }] }), []),
  ).toThrow('in `runbooks[0].intent`, `expect` names no query'));
