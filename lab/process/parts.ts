import { makeTempFolder } from './lifetime.ts';

export interface Stoppable {
  stop: () => Promise<void>;
}

/** Takes charge of a part that has started, and gives it back. */
export type Own = <Part extends Stoppable>(part: Part) => Part;

/** Starts a whole from parts. They stop in reverse order, once: on `stop()`, or when the start fails. */
export async function assemble<Whole>(start: (own: Own) => Promise<Whole>): Promise<Whole & Stoppable> {
  const parts = new AsyncDisposableStack();
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= parts.disposeAsync());
  try {
    return { ...(await start((part) => parts.adopt(part, () => part.stop()))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** A temporary folder that is removed once the parts started after it have stopped. */
export function ownTempFolder(own: Own, prefix: string): string {
  const { path, remove } = makeTempFolder(prefix);
  own({ stop: remove });
  return path;
}
