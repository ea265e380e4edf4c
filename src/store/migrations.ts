import { ProvisoError } from '../model/errors.ts';
import type { Database } from './database.ts';

/** A released migration is never edited: a change to the schema is a new one at the end. */
export const MIGRATIONS: readonly string[] = [
  `create table proviso.pull_requests (
     id text primary key,
     repository_id bigint not null,
     repository text not null,
     branch text not null,
     number integer,
     url text,
     state text not null default 'accepted',
     report json not null,
     published json not null default '{}',
     rechecks integer not null default 0,
     withdrawn boolean not null default false,
     attempts integer not null default 0,
     failures integer not null default 0,
     created_at timestamptz not null default now()
   );
   create index on proviso.pull_requests (repository_id, branch);
   create index on proviso.pull_requests (repository_id) where state in ('accepted', 'open');
   create table proviso.proposals (
     id text primary key references proviso.pull_requests,
     agent text not null,
     intent json not null,
     commit text not null
   );
   create table proviso.jobs (
     id text primary key,
     sequence bigint generated always as identity,
     pull_request_id text not null references proviso.pull_requests,
     kind text not null,
     subject json not null,
     provisional json not null,
     dispatched_at timestamptz,
     deadline timestamptz,
     run_id bigint,
     run_url text,
     result json
   );
   create index on proviso.jobs (pull_request_id, sequence);
   create index on proviso.jobs (run_id);
   create table proviso.rates (
     repository_id bigint,
     agent text,
     uses timestamptz[] not null,
     primary key (repository_id, agent)
   );`,
];

// Any number will do, as long as every replica uses the same.
const LOCK = 7_367_726_176;

/** Several statements in one query are one transaction, which holds the lock against a replica that starts alongside. */
export async function migrate(database: Database): Promise<void> {
  const steps = MIGRATIONS.map(
    (sql, index) => `
      do $migration$ begin
        if not exists (select from proviso.migrations where version = ${index + 1}) then
          ${sql}
          insert into proviso.migrations (version) values (${index + 1});
        end if;
      end $migration$;`,
  );
  await database.query(`
    select pg_advisory_xact_lock(${LOCK});
    create schema if not exists proviso;
    create table if not exists proviso.migrations (version integer primary key, applied_at timestamptz not null default now());
    ${steps.join('')}`);
  const newer = await database.query('select from proviso.migrations where version > $1', [
    MIGRATIONS.length,
  ]);
  if (newer.length > 0)
    throw new ProvisoError('bad-setting', 'the store was written by a newer Proviso; upgrade this one');
}
