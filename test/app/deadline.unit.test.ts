import { afterEach, expect, test, vi } from 'vitest';
import { withDeadline } from '../../src/handlers/deadline.ts';
import { failureReply } from '../../src/tools/problem.ts';
import { cancellation } from '../../src/util/cancellation.ts';

afterEach(() => void vi.useRealTimers());

test('a call is cancelled at its deadline, which follows the wait that it asked for', async () => {
  vi.useFakeTimers();
  let signal;
  const reply = withDeadline(30, () => new Promise(() => (signal = cancellation()))).catch((error) =>
    failureReply(error, () => undefined),
  );
  await vi.advanceTimersByTimeAsync(139_000);
  expect(signal.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(1000);
  expect(signal.aborted).toBe(true);
  expect(await reply).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('limit of 140 s') },
  });
});
