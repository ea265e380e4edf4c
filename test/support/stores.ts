import { randomUUID } from 'node:crypto';
import { Client } from 'pg';

export const SHARED_POSTGRES = 'LAB_POSTGRES_URL';
export const EMPTY_STORE = 'empty_store';

const databases = new Map<string, string>();

export const urlOfDatabase = (name) => new URL(`/${name}`, process.env[SHARED_POSTGRES]).href;

/** Gives the URL of a new database on the shared PostgreSQL. It holds an empty store, unless `template` is another. */
export async function newDatabase(template = EMPTY_STORE) {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new Client(process.env[SHARED_POSTGRES]);
  await client.connect();
  await client.query(`create database ${name} template ${template}`).finally(() => client.end());
  return urlOfDatabase(name);
}

/**
 * Gives an app's environment a database in place of the embedded store, which takes seconds to start. As with that
 * store, the same data folder has the same content again. An empty `DATABASE_URL` asks for the embedded store.
 */
export async function withDatabase(env) {
  const dataDir = env.PROVISO_DATA_DIR;
  const url = env.DATABASE_URL ?? databases.get(dataDir) ?? (await newDatabase());
  databases.set(dataDir, url);
  return { ...env, DATABASE_URL: url || undefined };
}

/** The settings under which `proviso audit` finds the store of the app with this data folder. */
export const storeSettings = (dataDir) => ({
  PROVISO_DATA_DIR: dataDir,
  DATABASE_URL: databases.get(dataDir) || undefined,
});
