import type { ConstructorOptions } from 'pg-boss';
import * as z from 'zod';
import { messageOf, ProvisoError } from '../model/errors.ts';

/** One SQL dialect, on a PostgreSQL server or embedded. */
export interface Database {
  /** Without values, `sql` may hold several statements. */
  query(sql: string, values?: unknown[]): Promise<unknown[]>;
  queueOptions: ConstructorOptions;
  /** Frees the room of deleted rows, where no server does that by itself. */
  vacuum?(): Promise<unknown>;
  close(): Promise<void>;
}

export const ids = z.array(z.object({ id: z.string() })).transform((rows) => rows.map(({ id }) => id));

export async function openPostgres(url: string, onError: (error: Error) => void): Promise<Database> {
  const { Pool } = await import('pg');
  // After a failover, a connection to the old server may never answer and never close.
  const connection = { connectionString: url, connectionTimeoutMillis: 10_000, query_timeout: 60_000 };
  const pool = new Pool({ ...connection, max: 10 }).on('error', onError);
  await pool.query('select 1').catch((error: unknown) => {
    throw new ProvisoError('bad-setting', `DATABASE_URL cannot be reached: ${messageOf(error)}`);
  });
  return {
    query: async (sql, values) => (await pool.query<object>(sql, values)).rows ?? [],
    queueOptions: { ...connection, max: 5 },
    close: () => pool.end(),
  };
}
