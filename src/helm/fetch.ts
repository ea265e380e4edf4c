import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { messageOf } from '../util/errors.ts';
import { LIMITS } from '../util/limits.ts';
import { type FetchedChart, unpackChart } from './archive.ts';
import { cacheFileOf, readCached, writeCached } from './disk-cache.ts';
import { pullArchive } from './pull.ts';
import { type ChartReference, checkedReference, unavailable, versionKindOf } from './reference.ts';

export type { FetchedChart };

const FLOATING_MS = 5 * 60_000;
const FAILURE_MS = 30_000;

type Outcome = { expiresAt: number } & ({ chart: FetchedChart } | { cause: string });

const outcomes = new LRUCache<string, Outcome>({
  max: 1000,
  maxSize: 2 * LIMITS.renderedBytes,
  sizeCalculation: (outcome) =>
    'chart' in outcome ? outcome.chart.files.values().reduce((sum, bytes) => sum + bytes.length, 1) : 1,
});
const underWay = new Map<string, Promise<Outcome>>();
const pullSlots = pLimit(4);

/** A chart from a Helm repository or an OCI registry. Its files are shared, so nobody may change them. */
export async function fetchChart(chart: ChartReference): Promise<FetchedChart> {
  const reference = checkedReference(chart);
  const mayConnect = process.env.PROVISO_FETCH_CHARTS !== 'false';
  const key = `${mayConnect} ${cacheFileOf(reference)}`;
  const known = outcomes.get(key);
  const outcome = known && Date.now() < known.expiresAt ? known : await loadOnce(key, reference, mayConnect);
  if ('cause' in outcome) throw unavailable(outcome.cause);
  return outcome.chart;
}

function loadOnce(key: string, reference: ChartReference, mayConnect: boolean): Promise<Outcome> {
  const loading =
    underWay.get(key) ??
    load(reference, mayConnect)
      .catch((error: unknown) => ({ cause: messageOf(error), expiresAt: Date.now() + FAILURE_MS }))
      .then((outcome) => {
        outcomes.set(key, outcome);
        underWay.delete(key);
        return outcome;
      });
  underWay.set(key, loading);
  return loading;
}

async function load(reference: ChartReference, mayConnect: boolean): Promise<Outcome> {
  const kind = versionKindOf(reference);
  const lifetime = kind === 'exact' || kind === 'digest' ? Infinity : FLOATING_MS;
  const cached = await readCached(cacheFileOf(reference));
  if (cached) {
    const expiresAt = (mayConnect ? cached.fetchedAt : Date.now()) + lifetime;
    if (Date.now() < expiresAt) return { chart: cached.chart, expiresAt };
  }
  if (!mayConnect) throw unavailable('the chart is not in the cache, and `PROVISO_FETCH_CHARTS` is false');
  const archive = await pullSlots(() => pullArchive(reference));
  const chart = await unpackChart(archive);
  await writeCached(cacheFileOf(reference), archive);
  // Not for a tag or a digest, which may hold other content than the version that it claims to be.
  if (kind === 'range') await writeCached(cacheFileOf({ ...reference, version: chart.version }), archive);
  return { chart, expiresAt: Date.now() + lifetime };
}
