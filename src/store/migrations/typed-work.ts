import * as z from 'zod';
import type { Query } from '../database.ts';
import { scopeItemFrom } from './scope-items.ts';

const BEFORE = `
  alter table proviso.pull_requests rename to work_items;
  alter table proviso.work_items rename turn to generation;
  alter table proviso.work_items rename attempts to observed_generation;
  alter table proviso.work_items rename may_pass to check_may_be_green;
  alter table proviso.work_items rename visited_at to reconciled_at;
  alter table proviso.work_items
    alter branch drop not null,
    add kind text,
    add request json,
    add ticket json,
    add acted_at timestamptz,
    add workspace text,
    add card json not null default '{}',
    add decisions json not null default '[]',
    add check_status json not null default '{}',
    add after_merge json not null default '{}';
  update proviso.work_items set kind = case
    when merge_group is not null then 'merge-group'
    when errand is null then 'pull-request'
    when proposal is null then 'plan-request'
    else 'ticket' end;
  update proviso.work_items set branch = null where kind <> 'pull-request' or branch = '';
  update proviso.work_items set acted_at = merged_at, merged_at = null where kind = 'ticket';

  alter table proviso.events rename pull_request_id to work_item_id;
  alter table proviso.firings rename to linked_alerts;
  alter table proviso.linked_alerts rename pull_request_id to work_item_id;
  alter table proviso.repositories rename marks to cursors;

  alter table proviso.jobs rename pull_request_id to work_item_id;
  alter table proviso.jobs add ticket_used_at timestamptz, add is_handled boolean not null default false;
  update proviso.jobs set is_handled = true, renewed_at = null where renewed_at is not null and provisional is null;
  update proviso.jobs set ticket_used_at = used_at from proviso.plan_ids where job_id = jobs.id and slot = 'act';
  delete from proviso.plan_ids where file_hash = '';`;

const AFTER = `
  update proviso.work_items set proposal = null where kind = 'ticket';
  alter table proviso.work_items alter kind set not null, drop errand, drop memory, drop pass;
  create index on proviso.work_items (repository_id, acted_at) where acted_at is not null;`;

// These read schema 4 and give schema 5. They import no present schema, which a later release may change.
const scope = z.looseObject({ items: z.array(z.string().transform(scopeItemFrom)) });
const withScope = z
  .looseObject({ footprint: scope.nullable() })
  .transform(({ footprint, ...rest }) => ({ ...rest, scope: footprint }));
const history = z
  .object({ head: z.string(), sightings: z.array(withScope) })
  .transform(({ head, sightings }) => ({ head, revisions: sightings }));

const rowSchema = z.object({
  id: z.string(),
  kind: z.string(),
  proposal: z.looseObject({}).nullable(),
  errand: z.looseObject({}).nullable(),
  memory: z.looseObject({
    seen: history.optional(),
    perhapsSeen: z.object({ seen: history, digest: z.string() }).optional(),
    pass: z.looseObject({}).optional(),
    consents: z.array(withScope).default([]),
    planApprovals: z.array(z.looseObject({})).default([]),
  }),
});

/** Migration 5. Each kind of work gets its own columns, and what an approval covers becomes data. */
export async function typedWork(query: Query): Promise<void> {
  await query(BEFORE);
  const page = `select id, kind, proposal, errand, memory from proviso.work_items
                where id > $1 and (errand is not null or memory::text <> '{}') order by id limit 200`;
  for (let after: string | undefined = ''; after !== undefined;) {
    const rows: z.output<typeof rowSchema>[] = z.array(rowSchema).parse(await query(page, [after]));
    for (const row of rows) {
      const columns = Object.entries(columnsOf(row));
      await query(
        `update proviso.work_items set ${columns.map(([name], index) => `${name} = $${index + 2}`).join()} where id = $1`,
        [row.id, ...columns.map(([, value]) => (typeof value === 'string' ? value : JSON.stringify(value)))],
      );
    }
    after = rows.at(-1)?.id;
  }
  await query(AFTER);
}

function columnsOf({ kind, proposal, errand, memory }: z.output<typeof rowSchema>): Record<string, unknown> {
  const { cardId, seen, perhapsSeen, hasAskedReviewers, consents, check, pass, expired } = memory;
  const review = {
    card: {
      commentId: cardId,
      history: seen,
      unconfirmed: perhapsSeen && { history: perhapsSeen.seen, digest: perhapsSeen.digest },
      hasAskedReviewers,
    },
    decisions: consents,
  };
  const checkStatus = {
    run: check,
    pass: pass && { head: pass.head, until: pass.until, approvalBasis: pass.grounds },
    expiredHead: expired,
  };
  switch (kind) {
    case 'plan-request':
      return { agent: errand?.agent, workspace: errand?.workspace };
    case 'merge-group':
      return { check_status: checkStatus };
    case 'ticket': {
      const { agent, intent, base, asked } = proposal ?? {};
      return { ...review, request: { agent, intent, base, asked }, ticket: { ...errand, kind: undefined } };
    }
    default: {
      const planDecisions = memory.planApprovals.map((one) => ({
        ...one,
        kind: 'approve',
        rules: [],
        reason: null,
      }));
      const afterMerge = { planDecisions, outcomeCommentId: memory.outcomeId };
      return { ...review, check_status: checkStatus, after_merge: afterMerge };
    }
  }
}
