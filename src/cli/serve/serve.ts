import { once } from 'node:events';
import { startServer } from '../../handlers/server.ts';
import { createLog } from '../../telemetry/log.ts';
import { within } from '../../network/within.ts';
import { runPreflightChecks } from './preflight.ts';
import { withRegisteredApp } from './registration.ts';
import { readSettings } from './settings.ts';

// After the requests, for the queue's work and for closing the store.
const WORK_SECONDS = 15;

export async function serve(): Promise<void> {
  const settings = readSettings(await withRegisteredApp(process.env));
  const log = createLog(settings.logLevel);
  await runPreflightChecks(settings, log);
  const die = (err: unknown, message: string): never => {
    log.fatal({ err }, message);
    return process.exit(1);
  };
  process.on('uncaughtException', (error) => die(error, 'crashed'));
  const server = await startServer(settings, log);
  await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const { delaySeconds, timeoutSeconds } = settings.drain;
  await within(delaySeconds + timeoutSeconds + WORK_SECONDS, server.stop()).catch((error: unknown) =>
    die(error, 'could not stop cleanly'),
  );
  // A request that was cut off may still be waiting for something.
  process.exit(0);
}
