import { AuditLog } from './audit.ts';
import { openEmbedded, openPostgres } from './database.ts';
import { Events } from './events.ts';
import { Firings } from './firings.ts';
import { GitHubBudgets } from './github-budgets.ts';
import { Jobs } from './jobs.ts';
import { migrate } from './migrations.ts';
import { PlanIds } from './plan-ids.ts';
import { PullRequests } from './pull-requests.ts';
import { Queue } from './queue.ts';
import { Rates } from './rates.ts';

export interface Store {
  pullRequests: PullRequests;
  events: Events;
  firings: Firings;
  jobs: Jobs;
  planIds: PlanIds;
  audit: AuditLog;
  rates: Rates;
  githubBudgets: GitHubBudgets;
  queue: Queue;
  ping(): Promise<unknown>;
  close(): Promise<void>;
}

export async function openStore(
  { databaseUrl, dataDir }: { databaseUrl: string | undefined; dataDir: string },
  onError: (error: Error) => void,
): Promise<Store> {
  const database = await (databaseUrl ? openPostgres(databaseUrl, onError) : openEmbedded(dataDir));
  try {
    await migrate(database);
    const queue = await Queue.open(database, onError);
    return {
      pullRequests: new PullRequests(database),
      events: new Events(database),
      firings: new Firings(database),
      jobs: new Jobs(database),
      planIds: new PlanIds(database),
      audit: new AuditLog(database),
      rates: new Rates(database),
      githubBudgets: new GitHubBudgets(database),
      queue,
      ping: () => database.query('select 1'),
      close: () => queue.stop().finally(() => database.close()),
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}
