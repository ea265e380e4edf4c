import * as z from 'zod';
import { type Intent, intentSchema } from '../intent/intent.ts';
import { type ProposalState, proposalStateSchema } from '../model/proposal.ts';
import { type Report, reportSchema } from '../model/report.ts';
import type { Database } from './database.ts';

/** What is known to be on GitHub. A part is cleared before a write, so a write in doubt is looked for. */
const publishedSchema = z.object({
  cardId: z.number().optional(),
  check: z
    .object({ id: z.number(), head: z.string(), isCompleted: z.boolean(), digest: z.string() })
    .optional(),
});
export type Published = z.infer<typeof publishedSchema>;

const pullRequestSchema = z.object({
  id: z.string(),
  repositoryId: z.coerce.number(),
  repository: z.string(),
  branch: z.string(),
  number: z.number().nullable(),
  url: z.string().nullable(),
  state: proposalStateSchema,
  report: reportSchema,
  published: publishedSchema,
  /** How often a person has asked for a new measurement. */
  rechecks: z.number(),
  withdrawn: z.boolean(),
  /** How often it has been reconciled, with or without success. */
  attempts: z.number(),
  /** How many of the latest attempts failed in a row. */
  failures: z.number(),
  agent: z.string(),
  intent: intentSchema,
  /** The commit that the app wrote. A person may have pushed others since. */
  commit: z.string(),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

export interface NewProposal {
  id: string;
  repositoryId: number;
  repository: string;
  branch: string;
  report: Report;
  agent: string;
  intent: Intent;
  commit: string;
}

const ids = z.array(z.object({ id: z.string() })).transform((rows) => rows.map(({ id }) => id));

export class PullRequests {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** False if it was there already. */
  async add({
    id,
    repositoryId,
    repository,
    branch,
    report,
    agent,
    intent,
    commit,
  }: NewProposal): Promise<boolean> {
    const rows = await this.#database.query(
      `with added as (
         insert into proviso.pull_requests (id, repository_id, repository, branch, report)
         values ($1, $2, $3, $4, $5) on conflict do nothing returning id)
       insert into proviso.proposals (id, agent, intent, commit) select id, $6, $7, $8 from added returning id`,
      [id, repositoryId, repository, branch, JSON.stringify(report), agent, JSON.stringify(intent), commit],
    );
    return rows.length > 0;
  }

  async get(id: string): Promise<PullRequest | undefined> {
    const [row] = await this.#database.query(
      `select *, repository_id as "repositoryId" from proviso.pull_requests join proviso.proposals using (id) where id = $1`,
      [id],
    );
    return pullRequestSchema.optional().parse(row);
  }

  async onBranch(repositoryId: number, branch: string): Promise<string[]> {
    const sql = 'select id from proviso.pull_requests where repository_id = $1 and branch = $2';
    return ids.parse(await this.#database.query(sql, [repositoryId, branch]));
  }

  /** In one repository, or in all. */
  async unfinished(repositoryId?: number): Promise<string[]> {
    const sql = `select id from proviso.pull_requests
                 where state in ('accepted', 'open') and ($1::bigint is null or repository_id = $1) order by created_at`;
    return ids.parse(await this.#database.query(sql, [repositoryId ?? null]));
  }

  async setRemote(
    id: string,
    { number, url, state }: { number: number | null; url: string | null; state: ProposalState },
  ): Promise<void> {
    await this.#update(id, 'number = $2, url = $3, state = $4', number, url, state);
  }

  async setReport(id: string, report: Report): Promise<void> {
    await this.#update(id, 'report = $2', JSON.stringify(report));
  }

  async setPublished(id: string, published: Published): Promise<void> {
    await this.#update(id, 'published = $2', JSON.stringify(published));
  }

  async askForRecheck(id: string): Promise<void> {
    await this.#update(id, 'rechecks = rechecks + 1');
  }

  async withdraw(id: string): Promise<void> {
    await this.#update(id, 'withdrawn = true');
  }

  async countAttempt(id: string, failures: number): Promise<void> {
    await this.#update(id, 'attempts = attempts + 1, failures = $2', failures);
  }

  async #update(id: string, assignments: string, ...values: unknown[]): Promise<void> {
    await this.#database.query(`update proviso.pull_requests set ${assignments} where id = $1`, [
      id,
      ...values,
    ]);
  }
}
