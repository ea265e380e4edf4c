import { once } from 'node:events';
import { startServer } from '../handlers/server.ts';
import { readSettings } from './settings.ts';

export async function serve(): Promise<void> {
  const server = await startServer(readSettings(process.env));
  await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  await server.stop();
}
