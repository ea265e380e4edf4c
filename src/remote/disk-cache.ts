import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../process/cache.ts';
import { jsonDigest } from '../util/digest.ts';
import type { Permit } from './rules.ts';

/** What was fetched with credentials is kept apart, so that the cache cannot give it to a caller that has none. */
export function cachePath(
  kind: 'charts' | 'files' | 'refs' | 'commits',
  { mayAuthenticate }: Pick<Permit, 'mayAuthenticate'>,
  ...names: string[]
): string {
  return join(cacheFolder(kind), jsonDigest([mayAuthenticate, ...names]));
}

export async function readCached(file: string): Promise<{ bytes: Buffer; fetchedAt: number } | undefined> {
  try {
    return { fetchedAt: (await stat(file)).mtimeMs, bytes: await readFile(file) };
  } catch {
    return undefined;
  }
}

/** A full or read-only disk costs another fetch later, and is no reason to fail this one. */
export async function writeCached(file: string, content: Uint8Array | string): Promise<void> {
  const partial = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(partial, content);
    await rename(partial, file);
  } catch {
    await rm(partial, { force: true }).catch(() => undefined);
  }
}
