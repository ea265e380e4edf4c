import { Client } from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startPostgres } from '../../lab/postgres.ts';
import { callNextInLine, retryLater, waitsItsTurn } from '../../src/app/retry.ts';
import { rateLimited } from '../../src/github/faults.ts';
import { MIGRATIONS } from '../../src/store/migrations.ts';
import { openStore } from '../../src/store/store.ts';
import { inSeconds } from '../../src/util/time.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';
import { tempDir } from '../support/repo.ts';

let postgres;
beforeAll(async () => (postgres = await startPostgres()));
afterAll(() => postgres?.stop());

const open = () => openStore({ databaseUrl: postgres.url, dataDir: tempDir() }, () => {});

async function sql(text) {
  const client = new Client(postgres.url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

test('replicas that start together migrate once, and share one rate', async () => {
  const stores = await Promise.all([open(), open(), open()]);
  expect(await sql('select version from proviso.migrations order by 1')).toEqual(
    MIGRATIONS.map((_, index) => ({ version: index + 1 })),
  );
  const now = new Date();
  const waits = await Promise.all(
    [...stores, ...stores, ...stores].map(({ rates }) => rates.take(1, 'agent', now, 4)),
  );
  expect(waits.filter((wait) => wait === undefined)).toHaveLength(4);
  await stores[0].rates.giveBack(1, 'agent', now);
  expect([
    await stores[1].rates.take(1, 'agent', now, 4),
    await stores[1].rates.take(1, 'agent', now, 4),
  ]).toEqual([undefined, 3600]);
  expect(await stores[2].rates.take(1, 'agent', new Date(now.getTime() + 3_600_001), 4)).toBeUndefined();
  await Promise.all(stores.map((store) => store.close()));
});

test('two replicas make one pull request of one key, and either finishes it', async () => {
  const lab = await startAppWithoutCluster({
    DATABASE_URL: postgres.url,
    PROVISO_PUBLIC_URL: 'https://proviso.example.com',
  });
  try {
    const replicas = [lab.app, await lab.startReplica()];
    const job = await nextJob(lab, replicas[1], () =>
      Promise.all(replicas.map((app) => app.propose(scalePayments(4), 'one'))),
    );
    expect(job.result.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 201]);
    await lab.app.stop();
    await job.post('result', passingResult({ ...job.result[0].body.report, head: job.claim.subject.head }));
    await lab.person.checkBecomes(1, 'success');
    expect(
      [await lab.person.pulls(), await lab.person.comments(1), lab.github.actions.runs].map(
        ({ length }) => length,
      ),
    ).toEqual([1, 1, 1]);
  } finally {
    await lab.stop();
  }
});

const record = (id, more = {}): any => ({
  kind: 'pull-request',
  id,
  repositoryId: 1,
  repository: 'a/b',
  branch: id,
  ...more,
});
const by = (agent) => ({ proposal: { agent } });

/** A store with nothing in it, which is closed after the test. */
async function emptyStore() {
  await sql('drop schema if exists proviso, pgboss cascade');
  const store = await open();
  onTestFinished(() => store.close());
  return store;
}

test('passes go first, then verdicts, and a quiet agent goes before the backlog of a busy one', async () => {
  const { workItems, queue } = await emptyStore();
  const flood = Array.from({ length: 20 }, (_, index) => record(`flood ${index}`, by('busy')));
  const late = [
    record('quiet', by('quiet')),
    record('verdict', { number: 1 }),
    record('pass', { number: 2 }),
  ];
  for (const one of [...flood, ...late]) {
    await workItems.add(one);
    await queue.now(one.id);
  }
  await workItems.update(record('pass'), { checkMayBeGreen: true });
  await queue.now('pass');
  const order = await sql('select singleton_key as id from pgboss.job order by priority desc, created_on');
  const ids = flood.map(({ id }) => id);
  expect(order.map(({ id }) => id)).toEqual([
    'pass',
    'verdict',
    ...ids.slice(0, 4),
    'quiet',
    ...ids.slice(4),
  ]);
});

test('a work item has one waiting job, which an event moves forward and a timer never delays', async () => {
  const { workItems, queue } = await emptyStore();
  for (const id of ['timer', 'event', 'both']) await workItems.add(record(id));
  await queue.later('timer', inSeconds(60));
  await queue.now('event');
  await queue.later('event', inSeconds(60));
  await queue.later('both', inSeconds(60), 'outage');
  expect(await queue.backlog()).toMatchObject({ depth: 1, waitingForGitHub: 1 });
  await queue.now('both');
  expect(
    await sql('select singleton_key as id, start_after <= now() as due from pgboss.job order by 1'),
  ).toEqual([
    { id: 'both', due: true },
    { id: 'event', due: true },
    { id: 'timer', due: false },
  ]);
  expect(await queue.line('outage')).toEqual([]);
});

test('proposals that a rate limit holds back form a line, which new ones join and agents leave in turn', async () => {
  const store = await emptyStore();
  const app: any = { store, log: { info() {} } };
  const begin = async (id) => {
    await store.workItems.add(record(id, { agent: id[0], kind: 'plan-request', workspace: 'w' }));
    return (await store.workItems.begin(id))!;
  };
  expect(await waitsItsTurn(app, await begin('a1'), { id: 'a1' })).toBe(false);
  await retryLater(app, await begin('a1'), rateLimited(600));
  for (const id of ['a2', 'a3', 'b1']) expect(await waitsItsTurn(app, await begin(id), { id })).toBe(true);
  const line = 'rate-limit a proposal';
  const waiting = async () => (await store.queue.line(line)).map(({ id }) => id);
  expect([await waiting(), (await store.queue.backlog()).depth]).toEqual([['a1', 'a2', 'a3', 'b1'], 0]);

  await sql("delete from pgboss.job where singleton_key = 'a1'");
  await callNextInLine(app, { id: 'a1', waitsIn: line });
  expect(await waiting()).toEqual(['a3']);
  expect(await waitsItsTurn(app, await begin('b1'), { id: 'b1', calledFrom: line })).toBe(false);
});

test('text that PostgreSQL cannot look into stops no query', async () => {
  const { workItems, queue } = await emptyStore();
  const text = 'a NUL \0 and half a pair \ud800';
  const parts = { proposal: { agent: 'a', text }, report: { head: 'h', text }, decisions: [{ text }] };
  await workItems.add(record('one', { ...parts, state: 'open', touches: ['x'] }));
  await queue.now('one');
  const other = { id: 'other', repositoryId: 1 };
  expect(await workItems.unfinished(1)).toMatchObject([{ id: 'one' }]);
  expect(await workItems.sharing(other, 'another head')).toEqual([]);
  expect(await workItems.overlapping(other, ['x'], { asking: 'a NUL' })).toHaveLength(1);
});

test('a run that was taken for dead can write no more', async () => {
  const { workItems } = await emptyStore();
  await workItems.add(record('one'));
  const [old, next] = [await workItems.begin('one'), await workItems.begin('one')];
  await expect(workItems.update(record('one'), { checkMayBeGreen: true }, old!.generation)).rejects.toThrow(
    'taken over',
  );
  await workItems.update(record('one'), { number: 1 }, next!.generation);
  expect(await workItems.get('one')).toMatchObject({ number: 1, checkMayBeGreen: false });
});

test('pruning keeps what is open, what is recent, every record and every applied plan', async () => {
  const { workItems, events, planIds, rates, linkedAlerts, ...store } = await emptyStore();
  for (const id of ['open', 'recent', 'old']) {
    await workItems.add(record(id, { isFinished: id !== 'open' }));
    await events.add(id, 'push', { type: 'push', login: 'ann' });
    for (const job of [`${id} applied`, `${id} unused`]) {
      await sql(
        `insert into proviso.jobs (id, work_item_id, slot, subject) values ('${job}', '${id}', '', '{}')`,
      );
      const planId = await planIds.issue(job, '', new Date());
      if (job.endsWith('applied')) await planIds.use(planId.id);
    }
    const at = new Date(id === 'recent' ? Date.now() : 0);
    await sql(`update proviso.work_items set reconciled_at = '${at.toISOString()}' where id = '${id}'`);
    await rates.take(1, id, at, 1);
    await linkedAlerts.link({ repositoryId: 1, key: id, alert: '' }, id, []);
    await linkedAlerts.resolve({ repositoryId: 1, key: id, alert: '' }, at);
  }
  await store.prune();
  const left = async (column, table) =>
    (await sql(`select ${column} as name from proviso.${table} order by 1`)).map(({ name }) => name).join();
  expect(await left('id', 'work_items')).toBe('old,open,recent');
  expect(await left('id', 'jobs')).toBe('old applied,open applied,open unused,recent applied,recent unused');
  expect([await left('work_item_id', 'events'), await left('key', 'linked_alerts')]).toEqual([
    'open,recent',
    'open,recent',
  ]);
  expect(await left('agent', 'rates')).toBe('recent');
});

test('workers and their notifications outlive a restart of the database', async () => {
  const { workItems, queue } = await emptyStore();
  await workItems.add(record('one'));
  await queue.work({ reconcile: async () => {}, sweep: async () => undefined, chores: {} });
  await postgres.restart(() =>
    expect(queue.now('one')).rejects.toMatchObject({ code: 'unavailable', retryAfterSeconds: 2 }),
  );
  const heard = vi.fn<() => void>();
  queue.reconciled.on('one', heard);
  await eventually(async () => {
    await queue.now('one');
    expect(heard).toHaveBeenCalled();
  });
});

test('a store from a newer release is refused', async () => {
  await sql(`insert into proviso.migrations (version) values (${MIGRATIONS.length + 1})`);
  await expect(open()).rejects.toThrow('written by a newer Proviso');
});
