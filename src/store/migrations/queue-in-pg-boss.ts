/** Migration 6. Timers and waits become pg-boss jobs. A work item that had one is reconciled once, and asks for it again. */
export const queueInPgBoss = `
  alter table proviso.work_items add needs_reconcile boolean not null default true;
  update proviso.work_items
    set needs_reconcile = wake_at is not null or id in (select id from proviso.waiting);
  create index on proviso.work_items (repository_id) where needs_reconcile;
  alter table proviso.work_items drop wake_at;
  alter table proviso.repositories drop sweep_at;
  alter table proviso.github_budgets add booked_until timestamptz;
  drop table proviso.waiting, proviso.turns;`;
