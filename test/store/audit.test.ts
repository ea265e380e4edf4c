import { Client } from 'pg';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { AuditLog } from '../../src/store/audit.ts';
import { openPostgres } from '../../src/store/database.ts';
import { migrate } from '../../src/store/migrations.ts';
import { proviso } from '../support/cli.ts';
import { newDatabase } from '../support/stores.ts';

let databaseUrl, client;
beforeAll(async () => {
  databaseUrl = await newDatabase('template1');
  client = new Client(databaseUrl);
  await client.connect();
});
afterAll(async () => {
  await client?.end();
});

beforeEach(async () => {
  await client.query('drop schema if exists proviso cascade');
  const database = await openPostgres(databaseUrl, () => {});
  await migrate(database);
  for (const actor of ['ann', 'ben', 'cho', 'dev']) {
    await new AuditLog(database).append(actor, {
      type: 'approval',
      repository: 'acme/gitops',
      id: null,
      pullRequest: 1,
      actor,
      details: {},
    });
  }
  await database.close();
});

const audit = (...flags) => proviso(['audit', ...flags], { env: { DATABASE_URL: databaseUrl } });
const tamper = (sql) => client.query(`alter table proviso.audit disable trigger append_only; ${sql}`);
const FORGE = `update proviso.audit set entry = replace(entry, 'ben', 'eve') where sequence = 2`;
const REHASH = `update proviso.audit
  set hash = encode(sha256(convert_to((select hash from proviso.audit where sequence = 1) || entry, 'UTF8')), 'hex')
  where sequence = 2`;

test('the database refuses to change or remove an entry', async () => {
  for (const sql of [FORGE, 'delete from proviso.audit where sequence = 4', 'truncate proviso.audit'])
    await expect(client.query(sql)).rejects.toThrow('the audit log is append-only');
  const [{ hash }] = (await client.query('select hash from proviso.audit where sequence = 4')).rows;
  expect(await audit('--verify')).toMatchObject({
    status: 0,
    stdout: `The chain holds: 4 records, the last with hash ${hash}.\n`,
  });
});

test.each([
  ['an altered entry', FORGE, 2],
  ['an altered entry with a hash to match', `${FORGE}; ${REHASH}`, 3],
  ['a removed entry', 'delete from proviso.audit where sequence = 2', 3],
  ['a removed first entry', 'delete from proviso.audit where sequence = 1', 2],
])('with the trigger off, %s fails the verification', async (_name, sql, named) => {
  await tamper(sql);
  expect(await audit('--verify')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining(`entry ${named} does not follow`),
  });
});

test('a mistyped type is an error, and not an empty list', async () => {
  expect(await audit('--type', 'approvals')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--type must be proposal, refusal'),
  });
});

test('an export stops before an altered entry', async () => {
  await tamper(FORGE);
  const { status, json } = await audit('--format', 'jsonl');
  expect([status, json()]).toMatchObject([1, { sequence: 1, entry: { actor: 'ann' } }]);
});
