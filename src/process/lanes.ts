import { ProvisoError } from '../util/errors.ts';

export interface LaneOptions {
  /** How many pieces of work each of the two lanes runs at once. */
  width: number;
  /** How often work in the quick lane tries to move to the slow lane. */
  tickMilliseconds: number;
  /**
   * Work that is still in the quick lane after this many ticks is aborted if other work waits, and starts again in
   * the slow lane.
   */
  patience: number;
  longestWaitSeconds: number;
}

/**
 * A semaphore that admits the newest waiter first, so that a request is not held up by all that an earlier one has
 * queued.
 */
class Lane {
  readonly waiting: (() => void)[] = [];
  #free: number;

  constructor(width: number) {
    this.#free = width;
  }

  tryEnter(): boolean {
    if (this.#free === 0) return false;
    this.#free--;
    return true;
  }

  async enter(): Promise<void> {
    if (!this.tryEnter()) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  leave(): void {
    const next = this.waiting.pop();
    if (next) next();
    else this.#free++;
  }
}

/**
 * Bounds how much work runs at once, without letting work that never ends keep the ordinary kind waiting.
 * The work must end when its signal is aborted, and be safe to start again.
 */
export function lanes(options: LaneOptions): <T>(work: (signal?: AbortSignal) => Promise<T>) => Promise<T> {
  const { width, tickMilliseconds, patience, longestWaitSeconds } = options;
  const [quick, slow] = [new Lane(width), new Lane(width)];
  return async (work) => {
    const deadline = performance.now() + longestWaitSeconds * 1000;
    const checkWait = (): void => {
      if (performance.now() > deadline)
        throw new ProvisoError('unavailable', `no renderer was free for ${longestWaitSeconds} s`);
    };
    const eviction = new AbortController();
    let lane = quick;
    let ticks = 0;
    await quick.enter();
    const timer = setInterval(() => {
      if (lane === slow || eviction.signal.aborted) return;
      if (slow.tryEnter()) {
        quick.leave();
        lane = slow;
      } else if (++ticks >= patience && quick.waiting.length > 0) eviction.abort();
    }, tickMilliseconds);
    try {
      checkWait();
      return await work(eviction.signal);
    } catch (error) {
      if (!eviction.signal.aborted) throw error;
    } finally {
      clearInterval(timer);
      lane.leave();
    }
    await slow.enter();
    try {
      checkWait();
      return await work();
    } finally {
      slow.leave();
    }
  };
}
