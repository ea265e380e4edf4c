import * as z from 'zod';
import { inSeconds } from '../util/time.ts';
import type { Database } from './database.ts';

const SWEEP_SECONDS = 15;
const IDLE_SWEEP_SECONDS = 60;
const UNINSTALLED_SECONDS = 300;

/** How far the sweep has come. Each part is saved only once what it stands for has been queued. */
const cursorsSchema = z.object({
  /** From when this store answers for the repository's merges and pushes. */
  began: z.number().optional(),
  /** When each of the latest pull requests, and of the app's issues, was last updated. */
  pulls: z.record(z.string(), z.number()).optional(),
  issues: z.record(z.string(), z.number()).optional(),
  /** The same for the latest pushes. */
  pushes: z.record(z.string(), z.number()).optional(),
  /** The commit of each base branch. */
  tips: z.record(z.string(), z.string()).optional(),
  /** How many sweeps in a row could not tell whether those have moved. */
  blindSweeps: z.number().optional(),
  /** Whether records were left as they were because the app was not installed. */
  wasUninstalled: z.boolean().optional(),
  /** When each proposal's branch that has no record was first seen. */
  strays: z.record(z.string(), z.number()).optional(),
});
export type Cursors = z.infer<typeof cursorsSchema>;

const repositorySchema = z.object({
  name: z.string(),
  marks: cursorsSchema,
  createdAt: z.date(),
});

/** The repositories that are swept, and when. */
export class Repositories {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** One in which something has just happened is swept often again. */
  async note({ id, fullName }: { id: number; fullName: string }, { isBusy = true } = {}): Promise<void> {
    await this.#database.query(
      `insert into proviso.repositories as known (id, name, created_at, sweep_at) select $1, $2, $3, $3
       where not exists (select from proviso.repositories where id = $1 and sweep_at <= coalesce($4, sweep_at))
       on conflict (id) do update set sweep_at = least(known.sweep_at, $4)`,
      [id, fullName, new Date(), isBusy ? inSeconds(SWEEP_SECONDS) : null],
    );
  }

  async get(id: number): Promise<z.infer<typeof repositorySchema> | undefined> {
    const sql = 'select name, marks, created_at as "createdAt" from proviso.repositories where id = $1';
    return repositorySchema.optional().parse((await this.#database.query(sql, [id]))[0]);
  }

  /** Only one replica gets each. However many are idle, they take about one sweep a second between them. */
  async takeDue({ all = false } = {}): Promise<number[]> {
    const rows = await this.#database.query(
      `update proviso.repositories set sweep_at = $1::timestamptz + interval '1 second' * case
         when exists (select from proviso.pull_requests where repository_id = repositories.id and not is_finished) then ${SWEEP_SECONDS}
         else greatest(${IDLE_SWEEP_SECONDS}, (select count(*) from proviso.repositories)) end
       where sweep_at <= $1 or $2 returning id`,
      [new Date(), all],
    );
    return z.array(z.object({ id: z.coerce.number() }).transform(({ id }) => id)).parse(rows);
  }

  async mark(id: number, marks: Cursors): Promise<void> {
    const sql = 'update proviso.repositories set marks = marks || $2::jsonb where id = $1';
    await this.#database.query(sql, [id, JSON.stringify(marks)]);
  }

  markUninstalled(id: number): Promise<void> {
    return this.mark(id, { wasUninstalled: true });
  }

  async succeeded(id: number, name: string): Promise<void> {
    const sql = 'update proviso.repositories set failures = 0, name = $2, swept_at = $3 where id = $1';
    await this.#database.query(sql, [id, name, new Date()]);
  }

  /** Where the app is not installed, nothing can be missed. */
  async absent(id: number): Promise<void> {
    const sql = 'update proviso.repositories set failures = 0, swept_at = $2, sweep_at = $3 where id = $1';
    await this.#database.query(sql, [id, new Date(), inSeconds(UNINSTALLED_SECONDS)]);
  }

  /** Tries again sooner than usual at first, unless told to wait. */
  async failed(id: number, waitSeconds?: number): Promise<void> {
    await this.#database.query(
      `update proviso.repositories set failures = failures + 1,
       sweep_at = $2::timestamptz + interval '1 second' * coalesce($3, least(failures + 1, ${SWEEP_SECONDS})) where id = $1`,
      [id, new Date(), waitSeconds === undefined ? null : Math.ceil(waitSeconds)],
    );
  }

  /** Of the repository that has waited longest, so that the others do not hide one that keeps failing. */
  async lastSwept(): Promise<Date | null> {
    const [row] = await this.#database.query(
      'select min(coalesce(swept_at, created_at)) as at from proviso.repositories',
    );
    return z.object({ at: z.date().nullable() }).parse(row).at;
  }
}
