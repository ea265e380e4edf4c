import type { Database } from './database.ts';

const HOUR = 3600 * 1000;
const KEPT_MILLISECONDS = 30 * 24 * HOUR;

// The row stays, with its proposal and outcome: a repeated key and a revert need them. So does each job that applied a plan.
const RECORDS = `
  with old as (
    update proviso.pull_requests set report = null, memory = '{}', touches = '{}', visited_at = null
    where id in (select id from proviso.pull_requests where is_finished and visited_at < $1 limit 1000) returning id
  ),
  spent as (
    select id from proviso.jobs where pull_request_id in (select id from old)
    and not exists (select from proviso.plan_ids where job_id = jobs.id and used_at is not null)
  ),
  ids as (delete from proviso.plan_ids where job_id in (select id from spent)),
  gone as (delete from proviso.jobs where id in (select id from spent))
  delete from proviso.events where pull_request_id in (select id from old)`;

// An alert that still fires is sent again and again, and must find its proposal.
const FIRINGS = `
  delete from proviso.firings where resolved_at < $1
  and not exists (select from proviso.pull_requests where id = pull_request_id and not is_finished)`;

/** Drops what nothing will read again. The audit log is never touched. */
export async function prune(database: Database): Promise<void> {
  const [long, lately] = [new Date(Date.now() - KEPT_MILLISECONDS), new Date(Date.now() - HOUR)];
  await database.query(RECORDS, [long]);
  await database.query(FIRINGS, [long]);
  await database.query('delete from proviso.rates where $1 > all (uses)', [lately]);
  await database.query('delete from proviso.turns where at < $1', [long]);
  await database.vacuum?.();
}
