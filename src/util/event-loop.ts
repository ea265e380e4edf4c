import { setImmediate } from 'node:timers/promises';

const TURN_MILLISECONDS = 25;

let pausedAt = performance.now();
let queue: Promise<unknown> = Promise.resolve();

/**
 * Takes the items one at a time, and lets requests be answered between them. All who have waited go on one
 * after another, so that many long jobs at once hold the event loop no longer than one does.
 */
export async function inTurns<T>(items: Iterable<T>): Promise<T[]> {
  const taken: T[] = [];
  const iterator = items[Symbol.iterator]();
  for (;;) {
    if (performance.now() - pausedAt > TURN_MILLISECONDS) {
      await (queue = queue.then(() => setImmediate()));
      pausedAt = performance.now();
    }
    const next = iterator.next();
    if (next.done) return taken;
    taken.push(next.value);
  }
}
