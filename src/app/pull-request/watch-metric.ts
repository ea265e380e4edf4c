import { type MetricCheck, metricCheckOf } from '../../intent/expectation.ts';
import type { Intent } from '../../intent/intent.ts';
import type { Config } from '../../model/config.ts';
import { describeBound, type Expectation, type MetricOutcome } from '../../model/expectation.ts';
import type { Outcome } from '../../model/outcome.ts';
import { askPrometheus, type Prometheus } from '../../prometheus/query.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { inSeconds } from '../../util/time.ts';

const LOOKS_PER_HOLD = 4;

/** One more look at the metric that an intent was to bring back. It is first called when the rollout is healthy. */
export async function lookAtMetric(
  prometheus: Prometheus | undefined,
  { queries }: Config['metrics'],
  intent: Intent & { expect: Expectation },
  { metric, prediction }: Outcome,
): Promise<{ metric: MetricOutcome; nextLook: Date }> {
  const now = new Date();
  const { expect } = intent;
  const blank = {
    query: expect.query,
    bound: describeBound(expect),
    atMerge: null,
    latest: null,
    withinSince: null,
    cause: null,
  };
  // The configuration may have changed since the intent was accepted.
  const check = await attempt((async () => metricCheckOf(intent, queries))());
  if (!prometheus || !check || check instanceof ProvisoError) {
    const cause =
      check instanceof ProvisoError ? check.message : 'the app knows no Prometheus for this repository';
    return { metric: { ...blank, state: 'unknown', until: now.toISOString(), cause }, nextLook: now };
  }
  const earlier = metric ?? {
    ...blank,
    state: 'watching',
    until: inSeconds(check.watchSeconds).toISOString(),
  };
  const [atMerge, latest] = await Promise.all([
    earlier.atMerge ?? worstValue(prometheus, check, prediction.mergedAt),
    worstValue(prometheus, check),
  ]);
  const known = { ...earlier, atMerge: typeof atMerge === 'number' ? atMerge : null };
  const pause = Math.min(Math.max(check.holdSeconds / LOOKS_PER_HOLD, 1), 15);
  return { metric: metricAfter(known, latest, check, now), nextLook: inSeconds(pause) };
}

/** Returns the value that is furthest on the wrong side of the bound, or why there is none. */
async function worstValue(
  prometheus: Prometheus,
  { promql, below }: MetricCheck,
  time?: string,
): Promise<number | string> {
  const series = await attempt(askPrometheus(prometheus, 'query', { query: promql, ...(time && { time }) }));
  if (series instanceof ProvisoError) return series.message;
  const values = series.map(({ points }) => points.at(-1)?.value ?? Number.NaN);
  if (values.length === 0) return 'the query gives no series';
  const worst = values.reduce((a, b) => (below === undefined ? Math.min(a, b) : Math.max(a, b)));
  return Number.isNaN(worst) ? 'the query gives a value that is not a number' : worst;
}

/** A look that gives no value is never taken for a recovery, and one good value is not enough. */
export function metricAfter(
  earlier: MetricOutcome,
  look: number | string,
  { below = Infinity, above = -Infinity, holdSeconds }: Pick<MetricCheck, 'below' | 'above' | 'holdSeconds'>,
  now: Date,
): MetricOutcome {
  const isWithin = (value: number | null): boolean => value !== null && value < below && value > above;
  const [latest, cause] = typeof look === 'number' ? [look, null] : [null, look];
  const withinSince = isWithin(latest) ? (earlier.withinSince ?? now.toISOString()) : null;
  const next = { ...earlier, latest, cause, withinSince };
  if (withinSince === null)
    return now < new Date(earlier.until)
      ? next
      : { ...next, state: latest === null ? 'unknown' : 'not-recovered' };
  // A recovery that began in time may finish its hold after the deadline.
  if (now.getTime() - Date.parse(withinSince) < holdSeconds * 1000) return next;
  return { ...next, state: isWithin(earlier.atMerge) ? 'unaffected' : 'recovered' };
}
