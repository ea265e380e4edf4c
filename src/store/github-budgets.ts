import * as z from 'zod';
import { type Ledger, type Ledgers, ledgerSchema, type Waits, waitsSchema } from '../model/write-budget.ts';
import type { Database } from './database.ts';

const rowSchema = z.object({ version: z.number(), ledger: ledgerSchema });

export class GitHubBudgets implements Ledgers {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async waits(installationId: number): Promise<Waits> {
    const [row] = await this.#database.query(
      `select paused_until as "pausedUntil", low_until as "lowUntil", scarce_until as "scarceUntil"
       from proviso.github_budgets where installation_id = $1`,
      [installationId],
    );
    return waitsSchema.default({ pausedUntil: 0, lowUntil: 0, scarceUntil: 0 }).parse(row);
  }

  async extendWaits(installationId: number, { pausedUntil, lowUntil, scarceUntil }: Waits): Promise<void> {
    await this.#database.query(
      `insert into proviso.github_budgets as old (installation_id, paused_until, low_until, scarce_until) values ($1, $2, $3, $4)
       on conflict (installation_id) do update
       set paused_until = greatest(old.paused_until, $2), low_until = greatest(old.low_until, $3),
           scarce_until = greatest(old.scarce_until, $4)`,
      [installationId, pausedUntil, lowUntil, scarceUntil],
    );
  }

  async all(): Promise<Ledger[]> {
    const rows = await this.#database.query('select version, ledger from proviso.github_budgets');
    return rows.map((row) => rowSchema.parse(row).ledger);
  }

  async book(installationId: number, milliseconds: number): Promise<number> {
    const [row] = await this.#database.query(
      `insert into proviso.github_budgets as old (installation_id, booked_until) values ($1, $2::timestamptz + $3::interval)
       on conflict (installation_id) do update set booked_until = greatest(old.booked_until, $2) + $3::interval
       returning booked_until as at`,
      [installationId, new Date(), `${milliseconds} ms`],
    );
    return z.object({ at: z.date() }).parse(row).at.getTime();
  }

  async change(
    installationId: number,
    change: (ledger: Ledger) => Ledger | number,
  ): Promise<number | undefined> {
    for (;;) {
      const [row] = await this.#database.query(
        'select version, ledger from proviso.github_budgets where installation_id = $1',
        [installationId],
      );
      const { version, ledger } = rowSchema.parse(row ?? { version: 0, ledger: {} });
      const changed = change(ledger);
      if (typeof changed === 'number') return changed;
      const stored = await this.#database.query(
        `insert into proviso.github_budgets as old (installation_id, version, ledger) values ($1, $2::int + 1, $3::text::json)
         on conflict (installation_id) do update set version = excluded.version, ledger = excluded.ledger
         where old.version = $2::int returning 1`,
        [installationId, version, JSON.stringify(changed)],
      );
      if (stored.length > 0) return undefined;
    }
  }
}
