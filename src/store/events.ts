import * as z from 'zod';
import type { Database } from './database.ts';

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('command'),
    login: z.string(),
    /** For a command in a review, a place between the ids of the comments before and after it. */
    commentId: z.number(),
    reviewId: z.number().optional(),
    name: z.string(),
    rest: z.string(),
    /** The comment had been edited when it was first read, so these may not be its author's words. */
    isEdited: z.boolean().optional(),
  }),
  z.object({ type: z.literal('push'), login: z.string() }),
  /** A review with commands, as its webhook had it. */
  z.object({ type: z.literal('review'), digest: z.string() }),
]);
export type WorkEvent = z.infer<typeof eventSchema>;
export type CommandEvent = Extract<WorkEvent, { type: 'command' }> & { key: string };

const rowsSchema = z.array(
  z.object({
    key: z.string(),
    event: eventSchema,
    isBegun: z.boolean(),
    isHandled: z.boolean(),
    at: z.date(),
  }),
);
export type StoredEvent = z.infer<typeof rowsSchema>[number];

/** Commands as they were first written, and who pushed. An event's key makes it harmless to store it twice. */
export class Events {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async add(workItemId: string, key: string, event: WorkEvent): Promise<void> {
    const sql =
      'insert into proviso.events (work_item_id, key, event, created_at) values ($1, $2, $3, $4) on conflict do nothing';
    await this.#database.query(sql, [workItemId, key, JSON.stringify(event), new Date()]);
  }

  /** In the order of their keys, which for commands is the order in which they were written. */
  async of(workItemId: string): Promise<StoredEvent[]> {
    const sql =
      'select key, event, is_begun as "isBegun", is_handled as "isHandled", created_at as at from proviso.events where work_item_id = $1 order by length(key), key';
    return rowsSchema.parse(await this.#database.query(sql, [workItemId]));
  }

  /** Records that the commands whose keys begin with `source` are being run. Call it before the comment is acknowledged on GitHub. */
  async markBegun(workItemId: string, source: string): Promise<void> {
    await this.#database.query(
      "update proviso.events set is_begun = true where work_item_id = $1 and key like $2 || '.%'",
      [workItemId, source],
    );
  }

  async markHandled(workItemId: string, key: string): Promise<void> {
    await this.#database.query(
      'update proviso.events set is_handled = true where work_item_id = $1 and key = $2',
      [workItemId, key],
    );
  }
}
