import { setTimeout as sleep } from 'node:timers/promises';

const PAUSES_MILLISECONDS = [20, 200];

/** Tries work that is safe to repeat up to three times. After a longer fault, the queue tries again. */
export async function retried<T>(
  work: () => Promise<T>,
  isTransient: (error: unknown) => boolean,
): Promise<T> {
  for (const pause of PAUSES_MILLISECONDS) {
    try {
      return await work();
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
    await sleep(pause);
  }
  return work();
}
