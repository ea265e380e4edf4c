import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../util/errors.ts';
import { withLogFields } from '../telemetry/log.ts';
import type { App } from './app.ts';
import { reconcile } from './reconcile.ts';
import { sweep } from './sweep/sweep.ts';

/** What the app does without being asked. */
export interface Background {
  /** Why the work cannot go on just now, if it cannot. It makes the app unready. */
  trouble(): string | undefined;
  /** Takes no more work, and finishes what is in hand. The store is closed after it. */
  stop(): Promise<void>;
}

const SECONDS = { tick: 1, discovery: 300, pruning: 600, afterFailure: 10 };

export async function startBackground(app: App): Promise<Background> {
  const { queue, repositories } = app.store;
  const reconciles = declareMetrics(app);
  await queue.work(
    async (id) => reconciles(await withLogFields({ pullRequestId: id }, () => reconcile(app, id))),
    (id) => sweep(app, id),
  );
  for (const id of await repositories.takeDue({ all: true })) await queue.sweep(id);

  const stopping = new AbortController();
  const failing = new Set<string>();
  async function repeat(name: keyof typeof SECONDS, work: (app: App) => Promise<void>): Promise<void> {
    while (!stopping.signal.aborted) {
      try {
        await work(app);
        failing.delete(name);
      } catch (error) {
        if (!failing.has(name) && !stopping.signal.aborted)
          app.log.warn({ cause: messageOf(error) }, `the ${name} failed`);
        failing.add(name);
      }
      const seconds = Math.min(SECONDS[name], failing.has(name) ? SECONDS.afterFailure : Infinity);
      await sleep(seconds * 1000, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  }
  const loops = [repeat('tick', queueWhatIsDue), repeat('pruning', ({ store }) => store.prune())];
  // It may be waiting for GitHub, and leaves nothing half done, so a stop does not wait for it.
  void repeat('discovery', discover);
  return {
    trouble: () => (failing.has('tick') ? 'work cannot be queued' : undefined),
    async stop() {
      stopping.abort();
      await Promise.all(loops);
      await queue.stop();
    },
  };
}

async function queueWhatIsDue({ store: { queue, waiting, repositories } }: App): Promise<void> {
  for (const id of await repositories.takeDue()) await queue.sweep(id);
  for (const id of await waiting.call()) await queue.now(id);
  await queue.wakeDue();
}

async function discover({ github, store, log }: App): Promise<void> {
  const { repositories, failures } = await github.repositories();
  for (const repository of repositories) await store.repositories.note(repository, { isBusy: false });
  for (const { installationId, cause } of failures)
    log.warn({ installationId, cause }, 'an installation cannot be listed');
}

/** Gives the way to count a run of the reconciler. */
function declareMetrics({ metrics, store }: App): (result: string) => void {
  metrics.gauge('queue_depth', 'Pull requests that are due and not yet in hand.', [], async (gauge) =>
    gauge.set((await store.queue.backlog()).depth),
  );
  metrics.gauge('queue_oldest_seconds', 'How long the oldest of them has waited.', [], async (gauge) =>
    gauge.set((await store.queue.backlog()).oldestSeconds),
  );
  metrics.gauge(
    'waiting_for_github',
    "Pull requests that wait for GitHub's return, or its limits.",
    [],
    async (gauge) => gauge.set(await store.waiting.count()),
  );
  metrics.gauge(
    'sweep_last_success_timestamp_seconds',
    'When the repository that has waited longest was last swept.',
    [],
    async (gauge) => gauge.set(((await store.repositories.lastSwept())?.getTime() ?? 0) / 1000),
  );
  const runs = metrics.counter('reconciles_total', 'Runs of the reconciler.', ['result']);
  for (const result of ['ok', 'failed', 'waiting']) runs.inc({ result }, 0);
  return (result) => runs.inc({ result });
}
