import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfCancelled } from '../util/cancellation.ts';
import type { Database } from './database.ts';

const MILLISECONDS = { lasts: 15_000, renewed: 5000, lookAgain: 100 };

/** Mutual exclusion across replicas. A lease holds no connection, and lapses by itself if its holder dies. */
export class Leases {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async holding<T>(key: string, work: () => Promise<T>): Promise<T> {
    const holder = randomUUID();
    while (!(await this.#take(key, holder))) {
      await sleep(MILLISECONDS.lookAgain);
      throwIfCancelled();
    }
    let renewing: Promise<unknown> | undefined;
    const renewal = setInterval(() => {
      renewing = this.#take(key, holder).catch(() => false);
    }, MILLISECONDS.renewed);
    try {
      return await work();
    } finally {
      clearInterval(renewal);
      // A renewal that arrived after the release would take the lease again, with nobody to give it back.
      await renewing;
      const sql = 'delete from proviso.leases where key = $1 and holder = $2';
      await this.#database.query(sql, [key, holder]).catch(() => undefined);
    }
  }

  async #take(key: string, holder: string): Promise<boolean> {
    const sql = `insert into proviso.leases as old (key, holder, until) values ($1, $2, now() + $3::interval)
                 on conflict (key) do update set holder = excluded.holder, until = excluded.until
                 where old.holder = $2 or old.until < now() returning 1`;
    return (await this.#database.query(sql, [key, holder, `${MILLISECONDS.lasts} ms`])).length > 0;
  }
}
