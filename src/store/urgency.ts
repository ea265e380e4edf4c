import * as z from 'zod';
import type { Database } from './database.ts';

/** The least urgent first. */
export const URGENCIES = ['proposal', 'verdict', 'pass', 'rollback'] as const;
export type Urgency = (typeof URGENCIES)[number];

const rankSchema = z.object({ urgency: z.enum(URGENCIES), lane: z.string() });
/** What decides a work item's place in the queue. A lane is one agent in one repository, and all people share one. */
export type Rank = z.infer<typeof rankSchema>;

/**
 * A check that may be wrongly green comes before a verdict that someone waits for, and that before anything new.
 * Rollbacks are few and someone is waiting for each, so they go before a hundred such checks.
 */
export async function rankOf(database: Database, id: string): Promise<Rank | undefined> {
  const sql = `select repository_id || '/' || coalesce(agent, '') as lane,
                 case when is_rollback and state in ('accepted', 'open') then 'rollback'
                      when check_may_be_green then 'pass'
                      when number is not null or kind = 'merge-group' or withdrawn then 'verdict'
                      else 'proposal' end as urgency
               from proviso.work_items where id = $1`;
  return rankSchema.optional().parse((await database.query(sql, [id]))[0]);
}
