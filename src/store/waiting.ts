import * as z from 'zod';
import { type Database, ids } from './database.ts';

// After this long, one that was called and never answered is called again.
const CALL_MILLISECONDS = 60_000;

export interface QueuePosition {
  /** Those in one line wait for the same thing, so one try tells for them all. */
  line: string;
  /** The lanes of a line take turns. */
  lane: string;
}

const queuePositionSchema = z.object({ line: z.string(), lane: z.string(), isCalled: z.boolean() });

/** Records that wait for GitHub, to come back or to allow more writes. They are called one at a time. */
export class Waiting {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Within its lane, the earliest `readyAt` is called first, and none before it. */
  async join(id: string, { line, lane }: QueuePosition, readyAt: Date): Promise<void> {
    await this.#database.query(
      `insert into proviso.waiting (id, line, lane, ready_at) values ($1, $2, $3, $4)
       on conflict (id) do update set line = $2, lane = $3, ready_at = $4, is_called = false`,
      [id, line, lane, readyAt],
    );
  }

  /** Whether this record would be jumping the line. */
  async isBehindOthers(id: string, line: string): Promise<boolean> {
    const sql = `select where exists (select from proviso.waiting where line = $2 and id <> $1)
                 and not exists (select from proviso.waiting where id = $1 and line = $2 and is_called)`;
    return (await this.#database.query(sql, [id, line])).length > 0;
  }

  /** Nobody in the line is called until then. */
  holdUntil(line: string, time: Date): Promise<void> {
    return this.#setTurn(line, time);
  }

  /** Gives the line that it was in, if any. Its lane goes to the back. */
  async leave(id: string): Promise<string | undefined> {
    const sql = 'delete from proviso.waiting where id = $1 returning line, lane, is_called as "isCalled"';
    const place = queuePositionSchema.optional().parse((await this.#database.query(sql, [id]))[0]);
    if (place?.isCalled) await this.#setTurn(`${place.line} ${place.lane}`, new Date());
    return place?.line;
  }

  /** The next of one line, or of each. */
  async call(line?: string): Promise<string[]> {
    const now = new Date();
    const sql = `update proviso.waiting set is_called = true, ready_at = $2 where ready_at <= $1 and id in (
                   select distinct on (line) id from proviso.waiting
                   left join proviso.turns held on held.name = line
                   left join proviso.turns served on served.name = line || ' ' || lane
                   where ready_at <= $1 and coalesce(held.at <= $1, true) and line = coalesce($3, line)
                   order by line, (select count(*) from proviso.waiting called
                                   where called.is_called and called.ready_at > $1 and (called.line, called.lane) = (waiting.line, waiting.lane)),
                            served.at nulls first, ready_at
                 ) returning id`;
    return ids.parse(
      await this.#database.query(sql, [now, new Date(now.getTime() + CALL_MILLISECONDS), line ?? null]),
    );
  }

  async count(): Promise<number> {
    const [row] = await this.#database.query('select count(*)::int from proviso.waiting');
    return z.object({ count: z.number() }).parse(row).count;
  }

  async #setTurn(name: string, time: Date): Promise<void> {
    const sql =
      'insert into proviso.turns (name, at) values ($1, $2) on conflict (name) do update set at = $2';
    await this.#database.query(sql, [name, time]);
  }
}
