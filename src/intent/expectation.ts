import { secondsIn } from '../model/config-parts.ts';
import { describeBound, type Expectation } from '../model/expectation.ts';
import { fillQuery, type MetricQuery, parametersOf } from '../model/metric-queries.ts';
import { ProvisoError } from '../util/errors.ts';
import { describeDuration, listed, quoted } from '../util/words.ts';
import type { Intent } from './intent.ts';

const LONGEST_WATCH_SECONDS = 6 * 3600;

/** An intent's `expect`, with its defaults. */
export interface MetricCheck extends Expectation {
  namespace: string;
  promql: string;
  holdSeconds: number;
  watchSeconds: number;
}

/** Throws if `expect` does not fit the configured queries. The workload is that of the first change, unless it names one. */
export function metricCheckOf(
  { expect, changes }: Intent,
  queries: readonly MetricQuery[],
): MetricCheck | undefined {
  if (!expect) return undefined;
  const chosen = queries.find(({ name }) => name === expect.query);
  if (!chosen) {
    const names = queries.map(({ name }) => quoted(name));
    throw unfit(`names no query of \`metrics.queries\`, which has ${listed(names, 20) || 'none'}`);
  }
  if (changes.every(({ action }) => action.startsWith('terraform.')))
    throw unfit('is watched after a rollout, and Terraform changes have none');
  const first = changes.find(({ action }) => action.startsWith('k8s.'));
  const wanted = parametersOf(chosen.query);
  const namespace = expect.namespace ?? (first && 'namespace' in first ? first.namespace : undefined);
  const implied = wanted.includes('name') && first && 'name' in first ? first.name : undefined;
  const name = expect.name ?? implied;
  const given = Object.entries({ ...expect.parameters, ...(name !== undefined && { name }) });
  if (
    !namespace ||
    expect.parameters?.name !== undefined ||
    given.length !== wanted.length ||
    given.some(([key]) => !wanted.includes(key))
  ) {
    const keys = wanted.map((key) => quoted(key === 'name' ? key : `parameters.${key}`));
    throw unfit(
      `must give ${quoted(chosen.name)} its ${listed(['`namespace`', ...keys], 20)}, and nothing else`,
    );
  }
  const watchSeconds = secondsIn(expect.within ?? '10m');
  const holdSeconds = expect.for ? secondsIn(expect.for) : Math.min(60, watchSeconds / 2);
  if (watchSeconds > LONGEST_WATCH_SECONDS || holdSeconds >= watchSeconds)
    throw unfit(
      `must have a \`within\` that is longer than its \`for\`, and at most ${describeDuration(LONGEST_WATCH_SECONDS)}`,
    );
  const promql = fillQuery(chosen.query, new Map([...given, ['namespace', namespace]]));
  return { ...expect, namespace, name, promql, holdSeconds, watchSeconds };
}

export function expectationNotes(intent: Intent, queries: readonly MetricQuery[]): string[] {
  const check = metricCheckOf(intent, queries);
  return check
    ? [`After the rollout, Proviso watches whether ${quoted(check.query)} is ${describeBound(check)}.`]
    : [];
}

function unfit(why: string): ProvisoError {
  return new ProvisoError('bad-intent', `\`expect\` ${why}`);
}
