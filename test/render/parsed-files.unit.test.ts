import { expect, test, vi } from 'vitest';
import { readYaml } from '../../src/render/documents.ts';

test('a parsed file is let go after five minutes, though nobody asks for it again', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const snapshot: any = { noteOpened: () => undefined, text: vi.fn(async () => 'a: 1\n') };
  const read = () => readYaml(snapshot, { oid: 'abc', path: 'a.yaml' } as any);
  expect(await read()).toBe(await read());

  const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 301_000);
  vi.advanceTimersByTime(301_000);
  // With the clock set back, only an entry that is really gone is read again.
  now.mockRestore();
  vi.runOnlyPendingTimers();
  await read();
  expect(snapshot.text).toHaveBeenCalledTimes(2);
  vi.useRealTimers();
});
