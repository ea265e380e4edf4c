import { withLogFields } from '../../process/log.ts';
import type { App } from './app.ts';
import { reconcile } from './reconcile.ts';

/** What the app does without being asked. */
export interface Background {
  /** Why the work cannot go on just now, if it cannot. It makes the app unready. */
  trouble(): string | undefined;
  /** Takes no more work, and finishes what is in hand. The store is closed after it. */
  stop(): Promise<void>;
}

export async function startBackground(app: App): Promise<Background> {
  const { queue, pullRequests } = app.store;
  await queue.work((id) => withLogFields({ pullRequestId: id }, () => reconcile(app, id)));
  // Events that came while no replica was running are never sent again.
  for (const id of await pullRequests.unfinished()) await queue.now(id);
  return { trouble: () => undefined, stop: () => queue.stop() };
}
