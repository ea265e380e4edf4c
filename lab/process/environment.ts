import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

/**
 * The whole environment of a lab program that lives in `dir`. It is built from nothing, so that the
 * user's own cluster, database, proxies and Git configuration cannot reach the lab.
 */
export function labEnvironment(dir: string): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: dir,
    TMPDIR: dir,
    LC_ALL: 'C',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    PROVISO_FETCH_CHARTS: process.env.PROVISO_FETCH_CHARTS,
    // Where bin/proviso finds the installed programs, now that HOME has moved.
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  };
}

export function findProgram(name: string): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path = folders.map((folder) => resolve(folder, name)).find(isExecutable);
  if (!path) throw new Error(`${name} is not on PATH. "npm test" and "npm run demo" install and find it.`);
  return path;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
