import { once } from 'node:events';
import type { WorkItem } from '../store/work-item.ts';
import type { App } from './app.ts';

const LONGEST_WAIT_MILLISECONDS = 8000;
// A notification can be lost with its connection.
const LOOK_AGAIN_MILLISECONDS = 1000;

/** The reconciler does everything on GitHub. This waits for one try of it, within reason, unless it is `isDone` already. */
export async function reconciled(
  { store: { workItems, queue } }: App,
  id: string,
  isDone: (pull: WorkItem) => boolean,
): Promise<WorkItem> {
  const read = async (): Promise<WorkItem> =>
    (await workItems.get(id)) ?? Promise.reject(new Error(`proposal ${id} is not in the store`));
  const news = (): Promise<unknown> =>
    once(queue.reconciled, id, { signal: AbortSignal.timeout(LOOK_AGAIN_MILLISECONDS) }).catch(
      () => undefined,
    );
  const before = await read();
  if (isDone(before)) return before;
  let next = news();
  await queue.now(id);
  const deadline = Date.now() + LONGEST_WAIT_MILLISECONDS;
  for (;;) {
    await next;
    next = news();
    const pull = await read();
    if (pull.attempts > before.turn || isDone(pull) || Date.now() > deadline) return pull;
  }
}

/** The record once GitHub shows its pull request or issue, or the wait for that is over. */
export function onceOpened(app: App, id: string): Promise<WorkItem> {
  return reconciled(app, id, ({ attempts, number }) => attempts > 0 && number !== null);
}
