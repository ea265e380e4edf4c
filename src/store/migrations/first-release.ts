// Any number will do, as long as every replica uses the same.
const AUDIT_LOCK = 7_367_726_177;

/** Migrations 1 to 4. They are released, so they are never edited. */
export const FIRST_RELEASE: readonly string[] = [
  `create table proviso.pull_requests (
     id text primary key,
     repository_id bigint not null,
     repository text not null,
     branch text not null,
     base_branch text,
     number integer,
     url text,
     state text not null default 'accepted',
     proposal json,
     merge_group json,
     errand json,
     report json,
     touches text[] not null default '{}',
     memory json not null default '{}',
     merged_at timestamptz,
     outcome json,
     is_finished boolean not null default false,
     rechecks integer not null default 0,
     withdrawn boolean not null default false,
     attempts integer not null default 0,
     failures integer not null default 0,
     created_at timestamptz not null default now(),
     unique (repository_id, number)
   );
   create index on proviso.pull_requests (repository_id, branch);
   create index on proviso.pull_requests (repository_id) where not is_finished;
   create index on proviso.pull_requests (repository_id, merged_at);
   create table proviso.events (
     pull_request_id text references proviso.pull_requests,
     key text,
     event json not null,
     is_handled boolean not null default false,
     created_at timestamptz not null default now(),
     primary key (pull_request_id, key)
   );
   create table proviso.firings (
     repository_id bigint,
     key text,
     alert text not null,
     pull_request_id text references proviso.pull_requests,
     notes text[] not null default '{}',
     resolved_at timestamptz,
     created_at timestamptz not null default now(),
     primary key (repository_id, key)
   );
   create index on proviso.firings (pull_request_id);
   create table proviso.jobs (
     id text primary key,
     sequence bigint generated always as identity,
     pull_request_id text not null references proviso.pull_requests,
     slot text not null,
     subject json not null,
     provisional json,
     dispatched_at timestamptz,
     deadline timestamptz,
     run_id bigint,
     run_url text,
     result json,
     renewed_at timestamptz
   );
   create index on proviso.jobs (pull_request_id, sequence);
   create index on proviso.jobs (run_id);
   create index on proviso.jobs (slot, sequence) where result is null;
   create table proviso.plan_ids (
     id text primary key,
     job_id text not null unique references proviso.jobs,
     file_hash text not null,
     expires_at timestamptz not null,
     used_at timestamptz
   );
   create table proviso.rates (
     repository_id bigint,
     agent text,
     uses timestamptz[] not null,
     primary key (repository_id, agent)
   );
   create table proviso.audit (
     sequence bigint primary key,
     key text not null unique,
     entry text not null,
     hash text not null
   );
   create function proviso.append_audit(new_key text, new_entry text) returns setof proviso.audit language plpgsql as $append$
     declare last proviso.audit;
     begin
       perform pg_advisory_xact_lock(${AUDIT_LOCK});
       select * into last from proviso.audit order by sequence desc limit 1;
       return query insert into proviso.audit
         values (coalesce(last.sequence, 0) + 1, new_key, new_entry,
                 encode(sha256(convert_to(coalesce(last.hash, '') || new_entry, 'UTF8')), 'hex'))
         on conflict (key) do nothing returning *;
     end $append$;
   create function proviso.refuse_change() returns trigger language plpgsql as $refuse$
     begin raise exception 'the audit log is append-only'; end $refuse$;
   create trigger append_only before update or delete or truncate on proviso.audit execute function proviso.refuse_change();`,
  `create table proviso.github_budgets (
     installation_id bigint primary key,
     version integer not null default 0,
     ledger json not null default '{}',
     paused_until double precision not null default 0,
     low_until double precision not null default 0
   );`,
  `alter table proviso.pull_requests
     add turn integer not null default 0,
     add may_pass boolean not null default false,
     add agent text,
     add head text,
     add pass json,
     add wake_at timestamptz,
     add visited_at timestamptz;
   update proviso.pull_requests set turn = attempts, visited_at = now(), may_pass = state = 'open',
     wake_at = case when not is_finished then now() end;
   create index on proviso.pull_requests (wake_at) where wake_at is not null;
   create index on proviso.pull_requests (visited_at) where is_finished and visited_at is not null;
   create index on proviso.pull_requests (repository_id, head) where not is_finished;
   create index on proviso.pull_requests using gin (touches) where not is_finished;
   alter table proviso.events add is_begun boolean not null default false;
   update proviso.events set is_begun = true;
   create table proviso.waiting (
     id text primary key references proviso.pull_requests,
     line text not null,
     lane text not null,
     ready_at timestamptz not null,
     is_called boolean not null default false
   );
   create index on proviso.waiting (line);
   create index on proviso.waiting (line, lane) where is_called;
   create table proviso.turns (name text primary key, at timestamptz not null);
   create table proviso.repositories (
     id bigint primary key,
     name text not null,
     created_at timestamptz not null,
     sweep_at timestamptz not null,
     swept_at timestamptz,
     failures integer not null default 0,
     marks jsonb not null default '{}'
   );
   create index on proviso.repositories (sweep_at);`,
  'alter table proviso.github_budgets add scarce_until double precision not null default 0;',
];
