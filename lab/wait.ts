import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 120_000;
const INTERVAL_MS = 40;

/** Asks until `probe` gives a truthy answer. An error from `probe` ends the wait. */
export async function waitFor<T>(
  what: string,
  probe: () => Promise<T | false | undefined> | T | false | undefined,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const answer = await probe();
    if (answer) return answer;
    await sleep(INTERVAL_MS);
  }
  throw new Error(`Waited ${PATIENCE_MS / 1000} s in vain for ${what}.`);
}

/** Like `Promise.all`, but fails only once all have settled, so that nothing starts after the clean-up. */
export async function together<T extends readonly unknown[] | []>(
  tasks: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const [results] = await Promise.allSettled([Promise.all(tasks), ...tasks]);
  if (results.status === 'rejected') throw results.reason;
  return results.value;
}
