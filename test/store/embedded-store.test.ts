import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { projectPath } from '../../src/paths.ts';
import { openEmbedded } from '../../src/store/embedded.ts';
import { openStore } from '../../src/store/store.ts';
import { tempDir } from '../support/repo.ts';

const ENTRY = {
  type: 'approval',
  repository: 'a/b',
  id: null,
  pullRequest: 1,
  actor: 'ann',
  details: {},
} as const;
const open = (dataDir, onError = (_error) => {}) => openStore({ databaseUrl: undefined, dataDir }, onError);

let sound;
beforeAll(async () => {
  sound = fs.mkdtempSync(join(tmpdir(), 'proviso-store-'));
  await (await open(sound)).close();
});
afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});
afterAll(() => fs.rmSync(sound, { recursive: true }));

function copy(change = (_store) => {}) {
  const dir = tempDir();
  fs.cpSync(sound, dir, { recursive: true });
  change(join(dir, 'store'));
  return dir;
}
const noise = (file) => fs.writeFileSync(file, Buffer.alloc(8192, 7));
const stores = (dir) => fs.readdirSync(dir).filter((name) => name !== 'store.lock');

/** Opens the store, appends one entry, and goes on with `then`. */
function inAnotherProcess(dataDir, then) {
  const script = `
    const { openStore } = await import(${JSON.stringify(projectPath('src/store/store.ts'))});
    const store = await openStore(${JSON.stringify({ dataDir })}, console.error);
    const append = (key) => store.audit.append(key, ${JSON.stringify(ENTRY)});
    await append('one');
    ${then}`;
  return spawn(process.execPath, ['--input-type=module', '-e', script]);
}

test('a commit that cannot be written ends the process, and is not acknowledged', async () => {
  const child = inAnotherProcess(
    copy(),
    `(await import('node:fs')).default.writeSync = () => { throw Object.assign(new Error(), { code: 'ENOSPC' }); };
     await append('two').finally(() => process.exit(0));`,
  );
  const [said, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect([status, said]).toEqual([1, expect.stringMatching(/embedded store failed.*No space left/)]);
});

test('a second process is refused, and after SIGKILL the next starts with all that was acknowledged', async () => {
  const dataDir = copy();
  const child = inAnotherProcess(dataDir, "console.log('acknowledged')");
  try {
    await once(child.stdout, 'data');
    await expect(open(dataDir)).rejects.toThrow('another process is using PROVISO_DATA_DIR');
  } finally {
    child.kill('SIGKILL');
  }
  await once(child, 'exit');

  const store = await open(dataDir);
  const [writes, syncs] = [vi.spyOn(fs, 'writeSync'), vi.spyOn(fs, 'fsyncSync')];
  syncBuiltinESMExports();
  await store.audit.append('two', ENTRY);
  expect(syncs.mock.lastCall?.[0]).toBe(writes.mock.lastCall?.[0]);
  expect(syncs.mock.invocationCallOrder.at(-1)).toBeGreaterThan(writes.mock.invocationCallOrder.at(-1)!);
  expect(await store.audit.pageAfter(0)).toHaveLength(2);
  await store.close();
});

test.each([
  ['no version file', (store) => fs.rmSync(`${store}/PG_VERSION`)],
  ['a control file of noise', (store) => noise(`${store}/global/pg_control`)],
  ['an empty log', (store) => fs.globSync(`${store}/pg_wal/0*`).forEach((file) => fs.truncateSync(file))],
  ['tables of noise', (store) => fs.globSync(`${store}/base/5/16[3-9][0-9][0-9]`).forEach(noise)],
])('a store with %s is damaged, and a reader leaves it where it is', async (_name, damage) => {
  const dir = copy(damage);
  await expect(openEmbedded(dir)).rejects.toThrow('is damaged');
  expect(stores(dir)).toEqual(['store']);
});

test('the app sets a damaged store aside, says so, and starts', async () => {
  const dir = copy((store) => noise(`${store}/global/pg_control`));
  const onError = vi.fn<(error) => void>();
  const store = await open(dir, onError);
  expect(await store.audit.append('one', ENTRY)).toMatchObject({ sequence: 1 });
  await store.close();
  const [, aside] = stores(dir);
  expect(onError.mock.calls).toMatchObject([[{ message: expect.stringContaining(aside) }]]);
  expect(fs.readFileSync(join(dir, aside, 'global/pg_control'))).toEqual(Buffer.alloc(8192, 7));
});

test("another release's store, or one on a full disk, is not damaged", async () => {
  const newer = copy((store) => fs.writeFileSync(`${store}/PG_VERSION`, '99\n'));
  await expect(open(newer)).rejects.toThrow('written by another release');
  const full = copy();
  vi.spyOn(fs, 'writeSync').mockImplementation(() => {
    throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
  });
  await expect(open(full)).rejects.toThrow('cannot be opened: ENOSPC');
  vi.restoreAllMocks();
  expect([stores(newer), stores(full)]).toEqual([['store'], ['store']]);
  await (await open(full)).close();
});
