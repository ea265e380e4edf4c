import { PgBoss } from 'pg-boss';
import type { Database } from './database.ts';

const RECONCILE = 'reconcile';
const WAKE = 'wake';
const WORKERS = 4;

interface Work {
  id: string;
}

/** Asks for a pull request to be reconciled. One runs at a time for each, and requests that pile up become one. */
export class Queue {
  readonly #boss: PgBoss;

  private constructor(boss: PgBoss) {
    this.#boss = boss;
  }

  static async open(database: Database, onError: (error: Error) => void): Promise<Queue> {
    const boss = new PgBoss({
      ...database.queueOptions,
      schedule: false,
      useListenNotify: true,
      // How soon the work of a process that died is taken up.
      superviseIntervalSeconds: 10,
      monitorIntervalSeconds: 10,
    });
    await boss.on('error', onError).start();
    const common = {
      notify: true,
      retryLimit: 100,
      retryDelay: 1,
      retryBackoff: true,
      retryDelayMax: 60,
      deleteAfterSeconds: 3600,
    };
    await boss.createQueue(RECONCILE, { ...common, policy: 'stately', heartbeatSeconds: 20 });
    // A delayed job would take the one waiting place that a stately queue has for each key, so timers have their own.
    await boss.createQueue(WAKE, { ...common, policy: 'short' });
    return new Queue(boss);
  }

  async now(id: string): Promise<void> {
    await this.#boss.send(RECONCILE, { id }, { singletonKey: id });
  }

  async at(id: string, time: Date): Promise<void> {
    await this.#boss.send(WAKE, { id }, { singletonKey: `${id} ${time.toISOString()}`, startAfter: time });
  }

  async work(reconcile: (id: string) => Promise<void>): Promise<void> {
    const polling = { pollingIntervalSeconds: 1, notifyPollingIntervalSeconds: 1 };
    for (let started = 0; started < WORKERS; started++) {
      const worker = await this.#boss.work<Work>(RECONCILE, polling, async (jobs) => {
        for (const { data } of jobs) await reconcile(data.id);
        // More may be waiting, if only for this one to end.
        this.#boss.notifyWorker(worker);
      });
    }
    await this.#boss.work<Work>(
      WAKE,
      { ...polling, batchSize: 50, burstWhenBatchFull: true },
      async (jobs) => {
        for (const { data } of jobs) await this.now(data.id);
      },
    );
  }

  stop(): Promise<void> {
    return this.#boss.stop({ timeout: 10_000 });
  }
}
