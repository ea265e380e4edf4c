import { setTimeout as sleep } from 'node:timers/promises';

const PAUSES_MILLISECONDS = [20, 200];

/** Tries up to three times, for work that is safe to repeat. A longer fault is the queue's to wait out. */
export async function retried<T>(work: () => Promise<T>, mayPass: (error: unknown) => boolean): Promise<T> {
  for (const pause of PAUSES_MILLISECONDS) {
    try {
      return await work();
    } catch (error) {
      if (!mayPass(error)) throw error;
    }
    await sleep(pause);
  }
  return work();
}
