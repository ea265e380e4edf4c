import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { jsonDigest } from '../util/digest.ts';
import { type FetchedChart, unpackChart } from './archive.ts';
import type { ChartReference } from './reference.ts';
import { cacheFolder } from '../process/cache.ts';

export function cacheFileOf({ url, name, version }: ChartReference): string {
  const key = jsonDigest([url, name, version]);
  return join(cacheFolder('charts'), `${key}.tgz`);
}

/** A damaged file counts as absent, so that the next fetch repairs it. */
export async function readCached(
  file: string,
): Promise<{ chart: FetchedChart; fetchedAt: number } | undefined> {
  try {
    const { mtimeMs } = await stat(file);
    return { chart: await unpackChart(await readFile(file)), fetchedAt: mtimeMs };
  } catch {
    return undefined;
  }
}

/** A full or read-only disk costs another fetch later, and is no reason to fail this one. */
export async function writeCached(file: string, archive: Uint8Array): Promise<void> {
  const partial = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(partial, archive);
    await rename(partial, file);
  } catch {
    await rm(partial, { force: true }).catch(() => undefined);
  }
}
