import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { RecentChange } from '../model/recent.ts';
import { type Database, ids } from './database.ts';
import { type WorkItem, workItemSchema } from './work-item.ts';

type Identity = Pick<WorkItem, 'id' | 'repositoryId' | 'repository' | 'branch'>;
type Changes = Partial<Omit<WorkItem, 'id' | 'rechecks' | 'turn' | 'createdAt'>>;

const JSON_COLUMNS = new Set(['proposal', 'mergeGroup', 'errand', 'report', 'memory', 'outcome', 'pass']);
const columnOf = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const COLUMNS = Object.keys(workItemSchema.shape)
  .map((key) => `${columnOf(key)} as "${key}"`)
  .join(', ');

const outlineSchema = workItemSchema
  .pick({ id: true, number: true, state: true, baseBranch: true, mayPass: true })
  .extend({
    isTicket: z.boolean(),
    pass: workItemSchema.shape.memory.shape.pass.nullable(),
  });
export type Outline = z.infer<typeof outlineSchema>;

/** When a stored change is taken up if its process dies before it can ask for that. */
export const latestWake = (): Date => new Date(Date.now() + 10_000);

export class WorkItems {
  readonly #database: Database;
  /** By repository and id. */
  readonly #merges = new LRUCache<number, Map<string, RecentChange>>({ max: 100 });

  constructor(database: Database) {
    this.#database = database;
  }

  /** False if it was there already. */
  async add(record: Identity & Changes): Promise<boolean> {
    const { columns, values } = encode(record);
    columns.push('created_at', 'wake_at');
    values.push(new Date(), latestWake());
    const sql = `insert into proviso.pull_requests (${columns.join()}) values (${columns.map((_, index) => `$${index + 1}`).join()}) on conflict do nothing returning id`;
    return (await this.#database.query(sql, values)).length > 0;
  }

  /** Starts a run of the reconciler, which asks anew for every timer that it needs. */
  async begin(id: string): Promise<WorkItem | undefined> {
    const sql = `update proviso.pull_requests set turn = turn + 1, wake_at = null, visited_at = $2 where id = $1 returning ${COLUMNS}`;
    return workItemSchema.optional().parse((await this.#database.query(sql, [id, new Date()]))[0]);
  }

  /** With a turn, it throws once a later one has begun, as when a replica was cut off and taken for dead. */
  async update(id: string, changes: Changes, turn?: number): Promise<void> {
    const { columns, values } = encode(changes);
    const assignments = columns.map((column, index) => `${column} = $${index + 3}`);
    const sql = `update proviso.pull_requests set ${assignments.join()} where id = $1 and turn = coalesce($2, turn) returning id`;
    if ((await this.#database.query(sql, [id, turn ?? null, ...values])).length === 0)
      throw new Error(`a later run has taken over ${id}`);
  }

  async rename(repositoryId: number, name: string): Promise<void> {
    const sql =
      'update proviso.pull_requests set repository = $2 where repository_id = $1 and repository <> $2';
    await this.#database.query(sql, [repositoryId, name]);
  }

  async askForRecheck(id: string): Promise<void> {
    await this.#database.query('update proviso.pull_requests set rechecks = rechecks + 1 where id = $1', [
      id,
    ]);
  }

  async get(id: string): Promise<WorkItem | undefined> {
    return (await this.#select('id = $1', id))[0];
  }

  /** The record of a pull request on GitHub, which for a proposal exists before its number does. */
  async idOf(repositoryId: number, number: number, branch: string | null): Promise<string | undefined> {
    const condition =
      'repository_id = $1 and (number = $2 or (number is null and merge_group is null and branch = $3)) order by number';
    return (await this.#ids(condition, repositoryId, number, branch))[0];
  }

  onBranch(repositoryId: number, branch: string): Promise<string[]> {
    return this.#ids('repository_id = $1 and branch = $2', repositoryId, branch);
  }

  aimedAt(repositoryId: number, branch: string): Promise<string[]> {
    return this.#ids('repository_id = $1 and not is_finished and base_branch = $2', repositoryId, branch);
  }

  /** All that have more to come, without their bulk. */
  async unfinished(repositoryId: number): Promise<Outline[]> {
    const sql = `select id, number, state, base_branch as "baseBranch", may_pass as "mayPass",
                        branch like 'ticket %' as "isTicket", pass
                 from proviso.pull_requests where repository_id = $1 and not is_finished`;
    return z.array(outlineSchema).parse(await this.#database.query(sql, [repositoryId]));
  }

  /** Those of the ids that have no record. */
  async missing(wanted: string[]): Promise<string[]> {
    const sql =
      'select id from unnest($1::text[]) wanted (id) where not exists (select from proviso.pull_requests where id = wanted.id)';
    return ids.parse(await this.#database.query(sql, [wanted]));
  }

  /** The others that are open and change any of these objects, the oldest first. `asking` is part of their intent's JSON. */
  async overlapping(
    { id, repositoryId }: Pick<Identity, 'id' | 'repositoryId'>,
    touches: string[],
    {
      most = null,
      after = null,
      before = null,
      asking = '',
    }: Partial<{ most: number | null; after: Date | null; before: Date | null; asking: string }> = {},
  ): Promise<{ id: string; number: number | null }[]> {
    const sql = `select id, number from proviso.pull_requests
                 where repository_id = $1 and not is_finished and id <> $2 and touches && $3::text[]
                 and created_at between coalesce($5, created_at) and coalesce($6, created_at)
                 and ($7 = '' or strpos(proposal::text, $7) > 0) order by created_at limit $4`;
    const rows = await this.#database.query(sql, [repositoryId, id, touches, most, after, before, asking]);
    return z.array(workItemSchema.pick({ id: true, number: true })).parse(rows);
  }

  /** The others that are open at this commit. GitHub shows them all the same check run. */
  sharing({ id, repositoryId }: Pick<Identity, 'id' | 'repositoryId'>, head: string): Promise<WorkItem[]> {
    const condition = "repository_id = $1 and not is_finished and state = 'open' and id <> $2 and head = $3";
    return this.#select(condition, repositoryId, id, head);
  }

  /** Every verdict asks for these, and a merge is final, so each is read once. */
  async mergedSince(repositoryId: number, since: Date): Promise<RecentChange[]> {
    const condition = 'repository_id = $1 and merged_at > $2 and report is not null order by merged_at';
    const wanted = await this.#ids(condition, repositoryId, since);
    const known = new Map(this.#merges.get(repositoryId));
    const unread = wanted.filter((id) => !known.has(id));
    for (const { id, number, mergedAt, report } of unread.length > 0
      ? await this.#select('id = any($1)', unread)
      : [])
      if (number !== null && mergedAt && report) known.set(id, { number, mergedAt, facts: report.facts });
    const merges = new Map(
      wanted.flatMap((id) => {
        const change = known.get(id);
        return change ? [[id, change]] : [];
      }),
    );
    this.#merges.set(repositoryId, merges);
    return [...merges.values()];
  }

  async #select(condition: string, ...values: unknown[]): Promise<WorkItem[]> {
    return z
      .array(workItemSchema)
      .parse(
        await this.#database.query(`select ${COLUMNS} from proviso.pull_requests where ${condition}`, values),
      );
  }

  async #ids(condition: string, ...values: unknown[]): Promise<string[]> {
    return ids.parse(
      await this.#database.query(`select id from proviso.pull_requests where ${condition}`, values),
    );
  }
}

/** What SQL needs from a JSON column gets a column of its own: PostgreSQL cannot look into JSON that holds a NUL. */
function encode(record: Changes): { columns: string[]; values: unknown[] } {
  const { proposal, report, memory } = record;
  const entries = [
    ...Object.entries(record).filter(([key]) => key in workItemSchema.shape),
    ...Object.entries({
      ...(proposal && { agent: proposal.agent }),
      ...(report && { head: report.head }),
      ...(memory && { pass: memory.pass ?? null }),
    }),
  ];
  return {
    columns: entries.map(([key]) => columnOf(key)),
    values: entries.map(([key, value]) =>
      JSON_COLUMNS.has(key) && value !== null ? JSON.stringify(value) : value,
    ),
  };
}
