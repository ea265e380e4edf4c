import { Client } from 'pg';
import { startPostgres } from '../../lab/postgres.ts';
import { openStore } from '../../src/store/store.ts';
import { EMPTY_STORE, SHARED_POSTGRES, urlOfDatabase } from './stores.ts';

/** Vitest's global set-up. It starts the one PostgreSQL of the run, with a migrated database for each app to copy. */
export default async function setup() {
  if (process.env[SHARED_POSTGRES]) return undefined;
  const { url, stop } = await startPostgres();
  process.env[SHARED_POSTGRES] = url;
  const client = new Client(url);
  await client.connect();
  await client.query(`create database ${EMPTY_STORE}`).finally(() => client.end());
  const store = await openStore({ databaseUrl: urlOfDatabase(EMPTY_STORE), dataDir: '' }, console.error);
  await store.close();
  return stop;
}
