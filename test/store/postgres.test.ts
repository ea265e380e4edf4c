import { Client } from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startPostgres } from '../../lab/postgres.ts';
import { MIGRATIONS } from '../../src/store/migrations.ts';
import { openStore } from '../../src/store/store.ts';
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

const record = (id, more = {}) => ({ id, repositoryId: 1, repository: 'a/b', branch: id, ...more });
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
  await workItems.update('pass', { mayPass: true });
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

test('a line calls nobody while it is held, and then its lanes in turn', async () => {
  const { workItems, waiting } = await emptyStore();
  for (const [index, id] of ['a1', 'a2', 'a3', 'b1', 'b2'].entries()) {
    await workItems.add(record(id));
    await waiting.join(id, { line: 'line', lane: id[0] }, new Date(index));
  }
  await waiting.holdUntil('line', new Date(Date.now() + 60_000));
  expect([await waiting.call(), await waiting.isBehindOthers('new', 'line')]).toEqual([[], true]);
  await waiting.holdUntil('line', new Date(0));
  const called: string[] = [];
  for (let [id] = await waiting.call(); id; [id] = await waiting.call()) {
    called.push(id);
    await waiting.leave(id);
  }
  expect(called).toEqual(['a1', 'b1', 'a2', 'b2', 'a3']);
});

test('text that PostgreSQL cannot look into stops no query', async () => {
  const { workItems, queue } = await emptyStore();
  const text = 'a NUL \0 and half a pair \ud800';
  const parts: any = {
    proposal: { agent: 'a', text },
    report: { head: 'h', text },
    memory: { text },
    errand: { text },
  };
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
  await expect(workItems.update('one', { mayPass: true }, old!.turn)).rejects.toThrow('taken over');
  await workItems.update('one', { number: 1 }, next!.turn);
  expect(await workItems.get('one')).toMatchObject({ number: 1, mayPass: false });
});

test('pruning keeps what is open, what is recent, every record and every applied plan', async () => {
  const { workItems, events, planIds, rates, linkedAlerts, ...store } = await emptyStore();
  for (const id of ['open', 'recent', 'old']) {
    await workItems.add(record(id, { isFinished: id !== 'open' }));
    await events.add(id, 'push', { type: 'push', login: 'ann' });
    for (const job of [`${id} applied`, `${id} unused`]) {
      await sql(
        `insert into proviso.jobs (id, pull_request_id, slot, subject) values ('${job}', '${id}', '', '{}')`,
      );
      const planId = await planIds.issue(job, '', new Date());
      if (job.endsWith('applied')) await planIds.use(planId.id);
    }
    const at = new Date(id === 'recent' ? Date.now() : 0);
    await sql(`update proviso.pull_requests set visited_at = '${at.toISOString()}' where id = '${id}'`);
    await rates.take(1, id, at, 1);
    await linkedAlerts.answer({ repositoryId: 1, key: id, alert: '' }, id, []);
    await linkedAlerts.resolve({ repositoryId: 1, key: id, alert: '' }, at);
  }
  await store.prune();
  const left = async (column, table) =>
    (await sql(`select ${column} as name from proviso.${table} order by 1`)).map(({ name }) => name).join();
  expect(await left('id', 'pull_requests')).toBe('old,open,recent');
  expect(await left('id', 'jobs')).toBe('old applied,open applied,open unused,recent applied,recent unused');
  expect([await left('pull_request_id', 'events'), await left('key', 'firings')]).toEqual([
    'open,recent',
    'open,recent',
  ]);
  expect(await left('agent', 'rates')).toBe('recent');
});

test('workers and their notifications outlive a restart of the database', async () => {
  const { workItems, queue } = await emptyStore();
  await workItems.add(record('one'));
  await queue.work(
    async () => {},
    async () => {},
  );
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
