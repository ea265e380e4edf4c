import { mkdirSync, readlinkSync, symlinkSync, unlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { say } from './run.js';

/** Runs `work` while no other process holds `path`: a symbolic link, made atomically, to its owner's id. */
export async function withLock(path, work) {
  mkdirSync(dirname(path), { recursive: true });
  let announced;
  while (!tryToTake(path)) {
    const owner = ownerOf(path);
    if (owner === undefined) continue;
    if (isRunning(owner)) {
      if (announced !== owner) say(`waiting for process ${owner}, which holds ${path}`);
      announced = owner;
      await sleep(200);
    } else {
      // Under a lock of its own, or a second waiter could remove the lock that the first has just taken.
      await withLock(`${path}.${owner}`, () => ownerOf(path) === owner && unlinkSync(path));
    }
  }
  try {
    return await work();
  } finally {
    unlinkSync(path);
  }
}

function tryToTake(path) {
  try {
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

function ownerOf(path) {
  try {
    return Number(readlinkSync(path));
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

function isRunning(pid) {
  try {
    // In a restarted container, the dead owner may have had this very id.
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
