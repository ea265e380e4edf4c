import { randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Mirror } from './mirror.ts';
import type { Remote } from './remote.ts';

/** No request or reconcile lasts this long, so a copy that nobody has opened since is not in use. */
const IN_USE_MILLISECONDS = 15 * 60_000;
const TIDY_EVERY_MILLISECONDS = 5 * 60_000;
const ABANDONED_MILLISECONDS = 30 * 24 * 3_600_000;

/** Holds one copy of each repository, and keeps their total within a size. */
export class Mirrors {
  readonly #dir: string;
  readonly #mostBytes: number;
  readonly #onError: (error: unknown) => void;
  readonly #open = new Map<string, { mirror: Mirror; usedAt: number }>();
  #tidiedAt = Date.now();

  constructor(dir: string, mostBytes: number, onError: (error: unknown) => void) {
    this.#dir = dir;
    this.#mostBytes = mostBytes;
    this.#onError = onError;
  }

  /** A damaged copy is replaced by an empty one, which fills as it is used. */
  async open(repositoryId: number, remote: Remote): Promise<Mirror> {
    const dir = join(this.#dir, `${repositoryId}.git`);
    const entry = this.#open.get(dir) ?? { mirror: new Mirror(dir, remote, false), usedAt: 0 };
    this.#open.set(dir, entry);
    entry.usedAt = Date.now();
    const { mirror } = entry;
    if ((await mirror.isDamaged()) && entry.mirror === mirror) entry.mirror = new Mirror(dir, remote, true);
    entry.mirror.remote = entry.mirror.repository.upstream = remote;
    if (Date.now() > this.#tidiedAt + TIDY_EVERY_MILLISECONDS) this.tidy().catch(this.#onError);
    return entry.mirror;
  }

  /** Packs the copies, then removes those that have been idle longest until the rest fit. */
  async tidy(): Promise<void> {
    this.#tidiedAt = Infinity;
    try {
      for (const [dir, entry] of this.#open) {
        await entry.mirror.pack();
        // The time of last use is kept on the folder, so that it survives a restart.
        await utimes(dir, new Date(), new Date(entry.usedAt)).catch(() => undefined);
        if (Date.now() > entry.usedAt + IN_USE_MILLISECONDS) this.#open.delete(dir);
      }
      await this.#evict();
    } finally {
      this.#tidiedAt = Date.now();
    }
  }

  async #evict(): Promise<void> {
    const copies: { dir: string; usedAt: number; bytes: number }[] = [];
    for (const name of await readdir(this.#dir)) {
      const dir = join(this.#dir, name);
      copies.push({ dir, usedAt: (await stat(dir)).mtimeMs, bytes: await bytesIn(dir) });
    }
    let total = copies.reduce((sum, { bytes }) => sum + bytes, 0);
    for (const { dir, usedAt, bytes } of copies.toSorted((a, b) => a.usedAt - b.usedAt)) {
      const isWanted = total <= this.#mostBytes && Date.now() < usedAt + ABANDONED_MILLISECONDS;
      if (isWanted || this.#open.has(dir)) continue;
      // It is renamed first, so that nobody opens a half-removed copy.
      const aside = `${dir}.${randomUUID()}`;
      renameSync(dir, aside);
      await rm(aside, { recursive: true, force: true });
      total -= bytes;
    }
  }
}

async function bytesIn(dir: string): Promise<number> {
  let bytes = 0;
  // Git may remove a file meanwhile.
  for (const name of await readdir(dir, { recursive: true }).catch(() => []))
    bytes += 512 * ((await stat(join(dir, name)).catch(() => undefined))?.blocks ?? 0);
  return bytes;
}
