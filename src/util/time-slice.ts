import { setImmediate } from 'node:timers/promises';

const SLICE_MILLISECONDS = 20;
let sliceEnd = 0;

export function isSliceOver(): boolean {
  return performance.now() > sliceEnd;
}

/** Long work calls this between its steps, so that the app still answers requests. It waits only when a slice is over. */
export async function yieldToEventLoop(): Promise<void> {
  if (!isSliceOver()) return;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MILLISECONDS;
}
