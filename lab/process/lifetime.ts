import { spawn, type ChildProcess } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Descriptor 3 is a pipe from this process. It closes however this process ends, SIGKILL included,
 * and a watcher inside the child's own process group then ends that group.
 */
const WITH_LIFELINE = '( (read -r _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & ); exec "$@" 3<&-';
const REMOVE_WHEN_ORPHANED = 'read -r _; sleep 1; rm -rf "$1"';

export interface ChildOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdio: ['pipe' | 'ignore', 'pipe' | number, 'pipe' | number];
}

export interface Child {
  process: ChildProcess;
  /** The exit status, or null after a signal. */
  ended: Promise<number | null>;
  /** Ends the child and all that it started. */
  kill: () => Promise<void>;
}

export interface TempFolder {
  path: string;
  remove: () => Promise<void>;
}

const children = new Set<Child>();
const folders = new Set<TempFolder>();
let isListening = false;
let isInterrupted = false;
let leave = (signal: NodeJS.Signals): void => void process.kill(process.pid, signal);

/** Starts a program in a process group of its own, which cannot outlive this process. */
export function spawnChild(command: string, args: string[], options: ChildOptions): Child {
  prepareToAcquire();
  const { cwd, env, stdio } = options;
  const spawned = spawn('/bin/sh', ['-c', WITH_LIFELINE, 'sh', command, ...args], {
    cwd,
    env,
    stdio: [...stdio, 'pipe'],
    detached: true,
  });
  const ended = new Promise<number | null>((resolve) => {
    spawned.once('error', () => resolve(null));
    spawned.once('exit', () => killGroup(spawned));
    spawned.once('close', resolve);
  }).finally(() => children.delete(child));
  const child: Child = {
    process: spawned,
    ended,
    async kill(): Promise<void> {
      if (children.has(child)) killGroup(spawned);
      await ended;
    },
  };
  children.add(child);
  return child;
}

/** Makes a private folder that is removed at the latest when this process ends. */
export function makeTempFolder(prefix: string): TempFolder {
  prepareToAcquire();
  const path = mkdtempSync(join(tmpdir(), prefix));
  const janitor = spawn('/bin/sh', ['-c', REMOVE_WHEN_ORPHANED, 'sh', path], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  const dismissed = new Promise((resolve) => janitor.once('close', resolve));
  janitor.unref();
  const folder: TempFolder = {
    path,
    async remove(): Promise<void> {
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
      janitor.ref();
      janitor.kill('SIGKILL');
      await dismissed;
      folders.delete(folder);
    },
  };
  folders.add(folder);
  return folder;
}

/** For a program whose normal end is Ctrl-C: exit with status 0 after the clean-up. */
export function exitQuietlyOnSignal(): void {
  leave = (): void => process.exit(0);
  prepareToAcquire();
}

export function wasInterrupted(): boolean {
  return isInterrupted;
}

function prepareToAcquire(): void {
  if (isInterrupted) throw new Error('The lab is shutting down.');
  if (isListening) return;
  isListening = true;
  for (const signal of SIGNALS) process.on(signal, onSignal);
}

function onSignal(signal: NodeJS.Signals): void {
  if (isInterrupted) return;
  isInterrupted = true;
  void releaseEverything().finally(() => {
    process.off(signal, onSignal);
    leave(signal);
  });
}

async function releaseEverything(): Promise<void> {
  await Promise.all([...children].map((child) => child.kill()));
  await Promise.all([...folders].map((folder) => folder.remove()));
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch {
    // The group is already empty.
  }
}
