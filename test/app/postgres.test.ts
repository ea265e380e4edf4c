import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startPostgres } from '../../lab/postgres.ts';
import { MIGRATIONS } from '../../src/store/migrations.ts';
import { openStore } from '../../src/store/store.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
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

test('a store from a newer release is refused', async () => {
  await sql(`insert into proviso.migrations (version) values (${MIGRATIONS.length + 1})`);
  await expect(open()).rejects.toThrow('written by a newer Proviso');
});
