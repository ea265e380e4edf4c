import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** Names a data folder with an empty store. The test suite sets it; the demo and the benchmarks do not. */
export const EMPTY_STORE = 'LAB_EMPTY_STORE';

/** A process that ends within a minute spends more on optimising its code than it gets back. */
export const SHORT_LIVED = ['--liftoff-only', '--max-opt=1'];

/** Fewer collections, for about twice the memory. */
export const LAZY_GO = { GOGC: '400' };

export function nodeFlags(): string[] {
  return process.env[EMPTY_STORE] ? SHORT_LIVED : [];
}

/** Making a store takes seconds, and copying one does not. A folder that exists is left alone. */
export function withEmptyStore(dataDir: string): string {
  const template = process.env[EMPTY_STORE];
  if (template && !existsSync(dataDir)) {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    cpSync(join(template, 'store'), join(dataDir, 'store'), { recursive: true });
  }
  return dataDir;
}
