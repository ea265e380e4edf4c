import { once } from 'node:events';
import { isReviewed, type ReviewedItem } from '../store/work-item.ts';
import { throwIfCancelled } from '../util/cancellation.ts';
import type { App } from './app.ts';

const LONGEST_WAIT_MILLISECONDS = 8000;
// A notification can be lost with its connection.
const LOOK_AGAIN_MILLISECONDS = 1000;

/** Queues the work item and waits a few seconds for the reconciler, so that a caller's answer can show the result. */
export async function waitForReconcile(
  { store: { workItems, queue } }: App,
  id: string,
  isDone: (item: ReviewedItem) => boolean,
): Promise<ReviewedItem> {
  const read = async (): Promise<ReviewedItem> => {
    const item = await workItems.get(id);
    if (!isReviewed(item)) throw new Error(`proposal ${id} is not in the store`);
    return item;
  };
  const nextRun = (): Promise<unknown> =>
    once(queue.reconciled, id, { signal: AbortSignal.timeout(LOOK_AGAIN_MILLISECONDS) }).catch(
      () => undefined,
    );
  const before = await read();
  if (isDone(before)) return before;
  let next = nextRun();
  await queue.now(id);
  const deadline = Date.now() + LONGEST_WAIT_MILLISECONDS;
  for (;;) {
    await next;
    throwIfCancelled();
    next = nextRun();
    const item = await read();
    if (item.observedGeneration > before.generation || isDone(item) || Date.now() > deadline) return item;
  }
}

/** Returns the work item once GitHub shows its pull request or issue, or once the wait for that is over. */
export function onceOpened(app: App, id: string): Promise<ReviewedItem> {
  return waitForReconcile(
    app,
    id,
    ({ observedGeneration, number }) => observedGeneration > 0 && number !== null,
  );
}
