import { fstatSync, openSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

/** Timers shorter than this only yield or debounce, and stay as they are. */
const SHORTEST_MS = 200;

export const real = {
  setTimeout: globalThis.setTimeout,
  clearTimeout: globalThis.clearTimeout,
  setInterval: globalThis.setInterval,
  sleep: timers.setTimeout,
  elapsed: performance.now.bind(performance),
};

const pending = new Set<Timer>();

/** What `setTimeout` gives, but due by the simulated clock. */
class Timer {
  readonly #callback: () => void;
  readonly #delay: number;
  readonly #repeats: boolean;
  #due = 0;
  #hasRef = true;
  #handle: NodeJS.Timeout | undefined;

  constructor(callback: () => void, delay: number, repeats: boolean) {
    this.#callback = callback;
    this.#delay = delay;
    this.#repeats = repeats;
    this.refresh();
  }

  refresh(): this {
    this.#due = performance.now() + this.#delay;
    pending.add(this);
    this.arm();
    return this;
  }

  arm(): void {
    real.clearTimeout(this.#handle);
    this.#handle = real.setTimeout(() => this.#fire(), Math.max(1, Math.ceil(this.#due - performance.now())));
    if (!this.#hasRef) this.#handle.unref();
  }

  close(): void {
    real.clearTimeout(this.#handle);
    pending.delete(this);
  }

  hasRef(): boolean {
    return this.#hasRef;
  }

  ref(): this {
    this.#hasRef = true;
    this.#handle?.ref();
    return this;
  }

  unref(): this {
    this.#hasRef = false;
    this.#handle?.unref();
    return this;
  }

  #fire(): void {
    if (this.#repeats) this.refresh();
    else this.close();
    this.#callback();
  }
}

/**
 * Puts this process on the simulated clock, which is ahead of the real one by the size of `file`, in
 * milliseconds: a size is read and set atomically, by SQL too. Gives the function to call after a jump.
 */
export function followClock(file: string): () => void {
  const descriptor = openSync(file, 'r');
  const ahead = (): number => fstatSync(descriptor).size;
  const realNow = Date.now;
  Date.now = (): number => realNow() + ahead();
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, subclass): object =>
      Reflect.construct(target, args.length > 0 ? args : [Date.now()], subclass),
  });
  performance.now = (): number => real.elapsed() + ahead();

  const starter =
    (repeats: boolean) =>
    (callback: (...args: unknown[]) => void, delay = 0, ...args: unknown[]): Timer | NodeJS.Timeout =>
      delay >= SHORTEST_MS
        ? new Timer(() => callback(...args), delay, repeats)
        : real[repeats ? 'setInterval' : 'setTimeout'](callback, delay, ...args);
  const clear = (timer: Timer | NodeJS.Timeout | undefined): void =>
    timer instanceof Timer ? timer.close() : real.clearTimeout(timer);
  Object.assign(globalThis, {
    setTimeout: starter(false),
    setInterval: starter(true),
    clearTimeout: clear,
    clearInterval: clear,
  });
  Object.assign(timers, { setTimeout: sleep });
  syncBuiltinESMExports();
  AbortSignal.timeout = (delay): AbortSignal => {
    const controller = new AbortController();
    const reason = (): Error => new DOMException('The operation was aborted due to timeout', 'TimeoutError');
    setTimeout(() => controller.abort(reason()), delay).unref();
    return controller.signal;
  };
  return () => pending.forEach((timer) => timer.arm());
}

function sleep(
  delay = 0,
  value?: unknown,
  options: { signal?: AbortSignal; ref?: boolean } = {},
): Promise<unknown> {
  const { signal, ref = true } = options;
  if (delay < SHORTEST_MS || signal?.aborted) return real.sleep(delay, value, options);
  return new Promise((resolve) => {
    const end = (): void => {
      timer.close();
      signal?.removeEventListener('abort', end);
      // The real one makes the error that an abort calls for.
      resolve(signal?.aborted ? real.sleep(0, value, options) : value);
    };
    const timer = new Timer(end, delay, false);
    if (!ref) timer.unref();
    signal?.addEventListener('abort', end);
  });
}
