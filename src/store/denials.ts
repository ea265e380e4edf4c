import * as z from 'zod';
import type { Database } from './database.ts';

const tallySchema = z.object({
  hour: z.date(),
  /** Empty for any repository on which the app is not installed. */
  repository: z.string(),
  /** Empty where the token is no agent's. */
  agent: z.string(),
  cause: z.enum(['token', 'paused']),
  count: z.coerce.number(),
});
/** How many calls were turned away for one cause in one hour. */
export type DenialTally = z.infer<typeof tallySchema>;

export class Denials {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async add({ hour, repository, agent, cause }: Omit<DenialTally, 'count'>): Promise<DenialTally> {
    const sql = `insert into proviso.denials as old (hour, repository, agent, cause, count) values ($1, $2, $3, $4, 1)
                 on conflict (hour, repository, agent, cause) do update set count = old.count + 1 returning *`;
    return tallySchema.parse((await this.#database.query(sql, [hour, repository, agent, cause]))[0]);
  }

  async before(hour: Date): Promise<DenialTally[]> {
    const sql = 'select * from proviso.denials where hour < $1 order by hour';
    return z.array(tallySchema).parse(await this.#database.query(sql, [hour]));
  }

  async forgetBefore(hour: Date): Promise<void> {
    await this.#database.query('delete from proviso.denials where hour < $1', [hour]);
  }
}
