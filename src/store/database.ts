import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ConstructorOptions, fromPglite } from 'pg-boss';
import { messageOf, ProvisoError } from '../model/errors.ts';

/** One SQL dialect, on a PostgreSQL server or embedded. */
export interface Database {
  /** Without values, `sql` may hold several statements. */
  query(sql: string, values?: unknown[]): Promise<unknown[]>;
  queueOptions: ConstructorOptions;
  close(): Promise<void>;
}

export async function openPostgres(url: string, onError: (error: Error) => void): Promise<Database> {
  const { Pool } = await import('pg');
  const pool = new Pool({ connectionString: url, max: 10, connectionTimeoutMillis: 10_000 }).on(
    'error',
    onError,
  );
  await pool.query('select 1').catch((error: unknown) => {
    throw new ProvisoError('bad-setting', `DATABASE_URL cannot be reached: ${messageOf(error)}`);
  });
  return {
    query: async (sql, values) => (await pool.query<object>(sql, values)).rows ?? [],
    queueOptions: { connectionString: url, max: 5 },
    close: () => pool.end(),
  };
}

export async function openEmbedded(dataDir: string): Promise<Database> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const unlock = lock(join(dataDir, 'store.pid'));
  const { PGlite } = await import('@electric-sql/pglite');
  const pglite = await PGlite.create(join(dataDir, 'store'));
  const db = fromPglite(pglite);
  return {
    query: async (sql, values) => (await db.executeSql(sql, values)).rows,
    queueOptions: { db, backend: 'pglite' },
    close: () => pglite.close().finally(unlock),
  };
}

/** Two processes on one embedded store would corrupt it. */
function lock(file: string): () => void {
  try {
    writeFileSync(file, String(process.pid), { flag: 'wx' });
  } catch {
    const holder = Number(readFileSync(file, 'utf8'));
    // In a container, a restarted process has the id that its predecessor had.
    if (holder > 0 && holder !== process.pid && isRunning(holder)) {
      throw new ProvisoError(
        'bad-setting',
        `process ${holder} is using PROVISO_DATA_DIR; set DATABASE_URL to run several`,
      );
    }
    writeFileSync(file, String(process.pid));
  }
  return () => rmSync(file, { force: true });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error instanceof Error && 'code' in error && error.code === 'EPERM';
  }
}
