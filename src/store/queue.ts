import { EventEmitter } from 'node:events';
import { PgBoss, type WorkOptions } from 'pg-boss';
import * as z from 'zod';
import { asOutage, type Database } from './database.ts';
import { workItemSchema } from './work-item.ts';
import { laneOf, URGENCIES, type Urgency, urgencyOf } from './urgency.ts';

const RECONCILE = 'reconcile';
const SWEEP = 'sweep';
const RECONCILED = 'proviso_reconciled';
const WORKERS = { any: 4, passes: 2, sweeps: 2 };
// A lane with this many waiting yields to those with fewer.
const BACKLOG = 4;
const QUIET_MILLISECONDS = 10_000;

const standingSchema = workItemSchema
  .pick({ repositoryId: true, mayPass: true, number: true, mergeGroup: true, withdrawn: true })
  .extend({ agent: z.string().nullable() });

const priorityOf = (urgency: Urgency): number => 2 * URGENCIES.indexOf(urgency);

/** Asks for a pull request to be reconciled, or a repository swept. One runs at a time for each, and requests that pile up become one. */
export class Queue {
  readonly #boss: PgBoss;
  readonly #database: Database;
  /** Emits a record's id when any replica has reconciled it. */
  readonly reconciled = new EventEmitter().setMaxListeners(0);
  #listener: { close(): Promise<void> } | undefined;

  private constructor(boss: PgBoss, database: Database) {
    this.#boss = boss;
    this.#database = database;
  }

  static async open(database: Database, onError: (error: Error) => void): Promise<Queue> {
    const boss = new PgBoss({
      ...database.queueOptions,
      schedule: false,
      useListenNotify: true,
      // With the heartbeat, how soon the work of a process that died is taken up.
      superviseIntervalSeconds: 5,
      monitorIntervalSeconds: 4,
      maintenanceIntervalSeconds: 300,
    });
    // While the store is away every worker fails at every poll, and some of what is emitted is no `Error`.
    let quietUntil = 0;
    boss.on('error', ({ message }) => {
      if (Date.now() < quietUntil) return;
      quietUntil = Date.now() + QUIET_MILLISECONDS;
      onError(new Error(message));
    });
    await boss.start();
    // A job fails only with its process or the store, and is never given up.
    const options = {
      policy: 'stately',
      notify: true,
      heartbeatSeconds: 15,
      retryLimit: 2 ** 31 - 1,
      retryDelay: 1,
      retryBackoff: true,
      retryDelayMax: 10,
      deleteAfterSeconds: 60,
    } as const;
    for (const name of [RECONCILE, SWEEP]) await boss.createQueue(name, options);
    const queue = new Queue(boss, database);
    const hear = (id: string): boolean => queue.reconciled.emit(id);
    queue.#listener = await boss.getDb().listen?.(RECONCILED, hear, () => undefined);
    return queue;
  }

  async now(id: string): Promise<void> {
    const [row] = await this.#database.query(
      `select repository_id as "repositoryId", may_pass as "mayPass", number, merge_group as "mergeGroup", withdrawn,
              agent from proviso.pull_requests where id = $1`,
      [id],
    );
    if (!row) return;
    const standing = standingSchema.parse(row);
    const [urgency, lane] = [urgencyOf(standing), laneOf(standing.repositoryId, standing.agent)];
    const ahead = await this.#database.query(
      `select from pgboss.job where name = '${RECONCILE}' and state < 'active' and not blocked and group_id = $1 and priority >= $2 limit ${BACKLOG}`,
      [lane, priorityOf(urgency)],
    );
    const options = { singletonKey: id, priority: priorityOf(urgency) + (ahead.length < BACKLOG ? 1 : 0) };
    const isNew = await this.#boss
      .send(RECONCILE, { id }, { ...options, group: { id: lane } })
      .catch(asOutage);
    // It may have been queued before it passed.
    if (!isNew && urgency === 'pass') await this.#boss.update(RECONCILE, undefined, options).catch(asOutage);
  }

  /** Only the earliest time is kept, and only until the record is next reconciled. */
  async at(id: string, time: Date): Promise<void> {
    if (time <= new Date()) return this.now(id);
    const sql =
      'update proviso.pull_requests set wake_at = $2 where id = $1 and coalesce(wake_at > $2, true)';
    await this.#database.query(sql, [id, time]);
  }

  /** Queues the records whose time has come. */
  async wakeDue(): Promise<void> {
    const sql =
      'select id, wake_at as at from proviso.pull_requests where wake_at <= $1 order by wake_at limit 500';
    const due = z.array(z.object({ id: z.string(), at: z.date() }));
    for (const { id, at } of due.parse(await this.#database.query(sql, [new Date()]))) {
      await this.now(id);
      await this.#database.query(
        "update proviso.pull_requests set wake_at = null where id = $1 and date_trunc('milliseconds', wake_at) = $2",
        [id, at],
      );
    }
  }

  async sweep(repositoryId: number): Promise<void> {
    await this.#boss
      .send(SWEEP, { id: String(repositoryId) }, { singletonKey: String(repositoryId) })
      .catch(asOutage);
  }

  async work(reconcile: (id: string) => Promise<void>, sweep: (id: number) => Promise<void>): Promise<void> {
    const reconcileAndTell = async (id: string): Promise<void> => {
      await reconcile(id);
      await this.#database.query('select pg_notify($1, $2)', [RECONCILED, id]);
    };
    await this.#hire(WORKERS.any, RECONCILE, {}, reconcileAndTell);
    // However slow the rest of the work is, a pass does not wait for it.
    await this.#hire(WORKERS.passes, RECONCILE, { minPriority: priorityOf('pass') }, reconcileAndTell);
    await this.#hire(WORKERS.sweeps, SWEEP, {}, (id) => sweep(Number(id)));
  }

  async backlog(): Promise<{ depth: number; oldestSeconds: number }> {
    const [row] = await this.#database.query(
      `select count(*)::int as depth, coalesce(extract(epoch from now() - min(created_on)), 0)::float as "oldestSeconds"
       from pgboss.job where name = '${RECONCILE}' and state < 'active'`,
    );
    return z.object({ depth: z.number(), oldestSeconds: z.number() }).parse(row);
  }

  async stop(): Promise<void> {
    const listener = this.#listener;
    this.#listener = undefined;
    await listener?.close();
    await this.#boss.stop({ timeout: 10_000 });
  }

  async #hire(
    count: number,
    name: string,
    only: WorkOptions,
    handle: (id: string) => Promise<void>,
  ): Promise<void> {
    // A notification starts new work at once. Polling is for one that was lost.
    const options = {
      ...only,
      pollingIntervalSeconds: 2,
      notifyPollingIntervalSeconds: 2,
      heartbeatRefreshSeconds: 3,
    };
    for (let hired = 0; hired < count; hired++) {
      const worker = await this.#boss.work<{ id: string }>(name, options, async (jobs) => {
        for (const { data } of jobs) await handle(data.id);
        // More may be waiting, if only for this one to end.
        this.#boss.notifyWorker(worker);
      });
    }
  }
}
