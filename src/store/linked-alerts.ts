import * as z from 'zod';
import type { Database } from './database.ts';

const linkedAlertSchema = z.object({
  /** Its name, redacted and clipped. */
  alert: z.string(),
  workItemId: z.string().nullable(),
  notes: z.array(z.string()),
  resolvedAt: z.date().nullable(),
});
export type LinkedAlert = z.infer<typeof linkedAlertSchema>;

export interface LinkedAlertKey {
  repositoryId: number;
  key: string;
  alert: string;
}

const COLUMNS = 'alert, work_item_id as "workItemId", notes, resolved_at as "resolvedAt"';

/** One row for each time that an alert fired. Its proposal and its end may arrive in either order. */
export class LinkedAlerts {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async get({ repositoryId, key }: LinkedAlertKey): Promise<LinkedAlert | undefined> {
    const sql = `select ${COLUMNS} from proviso.linked_alerts where repository_id = $1 and key = $2`;
    return linkedAlertSchema.optional().parse((await this.#database.query(sql, [repositoryId, key]))[0]);
  }

  async of(workItemId: string): Promise<LinkedAlert[]> {
    const sql = `select ${COLUMNS} from proviso.linked_alerts where work_item_id = $1 order by created_at, key`;
    return z.array(linkedAlertSchema).parse(await this.#database.query(sql, [workItemId]));
  }

  /** Links an alert to the proposal that answers it, unless it has one already. */
  async link({ repositoryId, key, alert }: LinkedAlertKey, id: string, notes: string[]): Promise<void> {
    await this.#database.query(
      `insert into proviso.linked_alerts as old (repository_id, key, alert, work_item_id, notes) values ($1, $2, $3, $4, $5)
       on conflict (repository_id, key) do update set work_item_id = $4, notes = $5 where old.work_item_id is null`,
      [repositoryId, key, alert, id, notes],
    );
  }

  async resolve({ repositoryId, key, alert }: LinkedAlertKey, at: Date): Promise<LinkedAlert> {
    const rows = await this.#database.query(
      `insert into proviso.linked_alerts as old (repository_id, key, alert, resolved_at) values ($1, $2, $3, $4)
       on conflict (repository_id, key) do update set resolved_at = coalesce(old.resolved_at, $4) returning ${COLUMNS}`,
      [repositoryId, key, alert, at],
    );
    return linkedAlertSchema.parse(rows[0]);
  }
}
