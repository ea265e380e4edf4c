import { randomInt } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { waitFor } from '../wait.ts';
import type { CommandOptions } from './command.ts';
import { findProgram, labEnvironment } from './environment.ts';
import { spawnChild } from './lifetime.ts';

export const LOOPBACK = '127.0.0.1';
const PORT_ATTEMPTS = 5;
const LAST_LINES = 15;
const GRACE_MS = 10_000;

export interface ServiceOptions extends Pick<CommandOptions, 'dir' | 'env'> {
  /** Names the log file and any failure. */
  name: string;
  command: string;
  args: string[];
  /** A line of its own log, or a probe. Another lab on the same port must not satisfy it. */
  ready: RegExp | (() => Promise<boolean>);
  /** For a program that has something to tidy up; the others are simply killed. */
  stopSignal?: NodeJS.Signals;
}

export interface Service {
  pid: number;
  /** Ends it as a crash would: by SIGKILL to all that it started, or by a signal to itself alone. */
  crash: (signal?: NodeJS.Signals) => Promise<void>;
  log: () => string;
  stop: () => Promise<void>;
}

class PortTakenError extends Error {}

/** Starts a long-running program, logging to `<dir>/<name>.log`, and waits until it is ready. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { name, dir, ready, stopSignal } = options;
  const command = findProgram(options.command);
  mkdirSync(dir, { recursive: true });
  const logFile = join(dir, `${name}.log`);
  const output = openSync(logFile, 'w');
  const child = spawnChild(command, options.args, {
    cwd: dir,
    env: { ...labEnvironment(dir), ...options.env },
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  let hasEnded = false;
  void child.ended.then(() => (hasEnded = true));
  const log = (): string => readFileSync(logFile, 'utf8');

  try {
    await waitFor(`${name} to be ready`, () => {
      if (hasEnded) throw new Error(`${name} ended before it was ready.`);
      return ready instanceof RegExp ? ready.test(log()) : ready().catch(() => false);
    });
  } catch (error) {
    await child.kill();
    const lastLines = log().trimEnd().split('\n').slice(-LAST_LINES).join('\n');
    const Failure = /address already in use|EADDRINUSE/i.test(log()) ? PortTakenError : Error;
    throw new Failure(`${error instanceof Error ? error.message : name} Its last lines:\n${lastLines}`);
  }

  return {
    pid: child.process.pid ?? 0,
    async crash(signal?: NodeJS.Signals): Promise<void> {
      if (!signal) return child.kill();
      child.process.kill(signal);
      await child.ended;
    },
    log,
    async stop(): Promise<void> {
      if (!stopSignal) return child.kill();
      const overdue = setTimeout(() => void child.kill(), GRACE_MS);
      child.process.kill(stopSignal);
      await child.ended;
      clearTimeout(overdue);
    },
  };
}

/** Starts a service on a free port, and on another if someone took a port before the service bound it. */
export async function startOnFreePort(
  describe: (port: number) => ServiceOptions | Promise<ServiceOptions>,
): Promise<Service & { port: number }> {
  for (let attempt = 1; ; attempt++) {
    const port = await freePort();
    try {
      return { ...(await startService(await describe(port))), port };
    } catch (error) {
      if (!(error instanceof PortTakenError) || attempt === PORT_ATTEMPTS) throw error;
    }
  }
}

/** Picks below the range that the kernel hands out by itself, where only other labs compete. */
export function freePort(): Promise<number> {
  const port = randomInt(12_000, 32_000);
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(freePort()) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(port)));
  });
}

/** `{port: 80}` becomes `['--port=80']`. */
export function flags(values: Record<string, string | number | boolean>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}
