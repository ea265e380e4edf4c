/** Rollbacks go first, twins take turns, and calls that are turned away are counted. */
export const BUSY_DAY = `
  alter table proviso.work_items add is_rollback boolean not null default false;
  create table proviso.leases (key text primary key, holder text not null, until timestamptz not null);
  create table proviso.denials (
    hour timestamptz, repository text, agent text, cause text, count bigint not null,
    primary key (hour, repository, agent, cause)
  );`;
