import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { messageOf } from '../util/errors.ts';
import { LIMITS } from '../util/limits.ts';
import { FAILURE_MILLISECONDS, unavailable } from './address.ts';

/** How long a branch, a tag, a URL or a range of versions is taken to stand for what it last did. */
export const FLOATING_MILLISECONDS = 5 * 60_000;

export const downloadSlots = pLimit(8);

export function mayDownload(): boolean {
  return process.env.PROVISO_FETCH_CHARTS !== 'false';
}

export function assertMayDownload(): void {
  if (!mayDownload()) throw unavailable('it is not in the cache, and `PROVISO_FETCH_CHARTS` is false');
}

export interface Fetched<T> {
  value: T;
  expiresAt: number;
}

type Outcome<T> = Fetched<T> | { cause: string; expiresAt: number };

/** Callers share one download, and its result or its failure is kept for a time. `isFresh` asks the server again. */
export function remembered<T>(
  sizeOf: (value: T) => number,
): (key: string, load: () => Promise<Fetched<T>>, isFresh?: boolean) => Promise<T> {
  const outcomes = new LRUCache<string, Outcome<T>>({
    max: 1000,
    maxSize: 2 * LIMITS.renderedBytes,
    sizeCalculation: (outcome) => 1 + ('value' in outcome ? sizeOf(outcome.value) : 0),
  });
  const underWay = new Map<string, Promise<Outcome<T>>>();
  function loadOnce(key: string, load: () => Promise<Fetched<T>>): Promise<Outcome<T>> {
    const loading =
      underWay.get(key) ??
      load()
        .catch((error: unknown) => ({
          cause: messageOf(error),
          expiresAt: Date.now() + FAILURE_MILLISECONDS,
        }))
        .then((outcome) => {
          outcomes.set(key, outcome);
          underWay.delete(key);
          return outcome;
        });
    underWay.set(key, loading);
    return loading;
  }
  return async (name, load, isFresh = false) => {
    const key = `${mayDownload()} ${name}`;
    const known = isFresh ? undefined : outcomes.get(key);
    const outcome = known && Date.now() < known.expiresAt ? known : await loadOnce(key, load);
    if ('cause' in outcome) throw unavailable(outcome.cause);
    return outcome.value;
  };
}
