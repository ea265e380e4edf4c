import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EMPTY_STORE, SHORT_LIVED } from '../../lab/short-lived.ts';

const MAKE = `
const { openStore } = await import(process.argv[1]);
await (await openStore({ dataDir: process.argv[2] }, console.error)).close();`;

/** Vitest's global set-up: one migrated store for the apps to copy. In a process of its own, as it takes a gigabyte. */
export default async function setup() {
  const dir = mkdtempSync(join(tmpdir(), 'proviso-store-'));
  const store = new URL('../../src/store/store.ts', import.meta.url).href;
  await promisify(execFile)(process.execPath, [
    ...SHORT_LIVED,
    '--input-type=module',
    '-e',
    MAKE,
    store,
    dir,
  ]);
  process.env[EMPTY_STORE] = dir;
  return () => rmSync(dir, { recursive: true, force: true });
}
