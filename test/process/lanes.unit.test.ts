import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { lanes } from '../../src/process/lanes.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function scene() {
  const inLane = lanes({ width: 2, tickMilliseconds: 1000, patience: 3, longestWaitSeconds: 600 });
  const seen = { running: 0, most: 0, starts: 0 };
  const begun = performance.now();
  const work = (milliseconds) =>
    inLane((signal) => {
      seen.starts++;
      seen.most = Math.max(seen.most, ++seen.running);
      return new Promise((resolve, reject) => {
        setTimeout(() => resolve(performance.now() - begun), milliseconds);
        signal?.addEventListener('abort', () => reject(signal.reason));
      }).finally(() => seen.running--);
    }).catch((error) => error.message);
  return { work, seen };
}

test('a hundred endless jobs delay an ordinary one by seconds, and those that wait too long fail', async () => {
  const { work, seen } = scene();
  const endless = Promise.all(Array.from({ length: 100 }, () => work(60_000)));
  await vi.advanceTimersByTimeAsync(1500);
  const ordinary = work(50);
  await vi.runAllTimersAsync();
  expect(await ordinary).toBe(4050);
  expect(seen.most).toBe(4);
  expect((await endless).filter((result) => result === 'no renderer was free for 600 s')).toHaveLength(76);
});

test('slow jobs are not started again while nobody waits', async () => {
  const { work, seen } = scene();
  const slow = Promise.all(Array.from({ length: 4 }, () => work(20_000)));
  await vi.runAllTimersAsync();
  expect(await slow).toEqual([20_000, 20_000, 21_000, 21_000]);
  expect(seen.starts).toBe(4);
});
