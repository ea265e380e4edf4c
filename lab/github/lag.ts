import type { Run } from './records.ts';

/** How long each of these takes to show, in milliseconds. A test may change them at any time. */
export interface Lag {
  /** A new installation token is refused for this long, by the API and by Git. */
  token: number;
  /** A run that was just dispatched is a 404 for this long, and in no list. */
  run: number;
  /** A list of runs with a filter comes from a search index, which shows the runs as they were this long ago. */
  runSearch: number;
  /** A new pull request, issue, push or timeline event is in no list for this long. Its webhook does not wait. */
  list: number;
}

export const NO_LAG: Lag = { token: 0, run: 0, runSearch: 0, list: 0 };
/** Of the order that GitHub's users report on a bad day. */
export const SLOW_DAY: Lag = { token: 2000, run: 3000, runSearch: 10 * 60_000, list: 2000 };

export const SEARCH_FILTERS = ['actor', 'branch', 'check_suite_id', 'created', 'event', 'head_sha', 'status'];

export function isVisible(run: Run, milliseconds: number): boolean {
  return milliseconds === 0 || run.dispatchedAt + milliseconds <= Date.now();
}

/** The records that a list shows by now. */
export function listed<Item extends { createdAt: string }>(items: Item[], { list }: Lag): Item[] {
  return items.filter(({ createdAt }) => list === 0 || Date.parse(createdAt) + list <= Date.now());
}

/** The runs as the search index has them. */
export function indexedRuns(runs: Run[], { runSearch }: Lag): Run[] {
  const isIndexed = (run: Run): boolean =>
    runSearch === 0 || Date.parse(run.updatedAt) + runSearch <= Date.now();
  return runs
    .filter((run) => isVisible(run, runSearch))
    .map((run) => (isIndexed(run) ? run : { ...run, status: 'queued', conclusion: null }));
}
