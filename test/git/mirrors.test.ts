import { execFileSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { Mirrors } from '../../src/git/mirrors.ts';
import { remoteBranches, RemoteRefusal } from '../../src/git/remote.ts';
import { addRepository, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { tempDir, workTree } from '../support/repo.ts';

let lab, remote;
beforeAll(async () => {
  lab = await startAppWithoutCluster();
  remote = { url: lab.github.publicCloneUrl, token: lab.github.userTokens.approver };
});
afterEach(() => void vi.useRealTimers());
afterAll(() => lab?.stop());

const copyOf = ({ repositoryId }) => join(lab.app.settings.dataDir, 'git', `${repositoryId}.git`);
const filesIn = (dir, pattern = '**') =>
  globSync(pattern, { cwd: dir })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path).isFile());
const rethrow = (error) => {
  throw error;
};

test('the very next request sees a push to the default branch', async () => {
  const { app, person } = await addRepository(lab, 'acme/fresh');
  lab.github.webhooks.hold();
  await app.preview(scalePayments(3));
  const tip = await person.push('main', { 'NOTES.md': 'More.\n' });
  expect((await app.preview(scalePayments(3))).body.report.base).toBe(tip);
  await person.push('main', { '.github/proviso.yml': '' });
  expect((await app.preview(scalePayments(3))).status).toBe(401);
  await lab.github.webhooks.release();
});

test('branches are listed by the start of their names', async () => {
  const tip = workTree(lab.github.gitDir).git('rev-parse', 'main');
  expect(await remoteBranches(remote, 'm')).toEqual(new Map([['main', tip]]));
  expect((await remoteBranches(remote, 'none')).size).toBe(0);
});

test('a branch that is not the default one is never taken for it', async () => {
  const { github, person } = await addRepository(lab, 'acme/switched');
  const server = workTree(github.gitDir);
  server.git('branch', 'old', 'main');
  const tip = await person.push('main', { 'NOTES.md': 'More.\n' });
  const own = { url: github.publicCloneUrl, token: github.userTokens.approver };
  const mirror = await new Mirrors(tempDir(), Infinity, rethrow).open(1, own);
  const tips = await Promise.all(['main', 'old', 'none'].map((name) => mirror.defaultTip(name)));
  expect(tips.map((commit) => commit?.sha)).toEqual([tip, undefined, undefined]);
});

test.each([
  [301, true, 1],
  [401, true, 1],
  [403, true, 1],
  [404, true, 1],
  [429, false, 10],
  [502, false, 2],
])('status %i from Git is told apart, and the error holds no token', async (status, isRefusal, seconds) => {
  const echo = `${remote.token} ${btoa(`x-access-token:${remote.token}`)}`;
  const headers = { 'content-type': 'text/plain', location: lab.github.publicCloneUrl };
  lab.github.failGit(() => new Response(echo, { status, headers }));
  const error = await remoteBranches(remote).catch((caught) => caught);
  lab.github.failGit();
  expect([error instanceof RemoteRefusal, error.retryAfterSeconds]).toEqual([isRefusal, seconds]);
  for (const secret of echo.split(' ')) expect(error.message).not.toContain(secret);
});

test('no token is on disk after fetches and pushes', async () => {
  expect((await lab.app.propose(scalePayments(3))).status).toBe(201);
  const texts = filesIn(copyOf(lab.github)).map((path) => readFileSync(path, 'latin1'));
  expect(texts.length).toBeGreaterThan(5);
  const inHeader = Buffer.from('x-access-token:').toString('base64');
  expect(texts.filter((text) => new RegExp(`ghs_|x-access-token|${inHeader}`).test(text))).toEqual([]);
});

const overwrite = (pattern, bytes) => (dir) => {
  for (const path of filesIn(dir, pattern)) {
    const old = readFileSync(path);
    rmSync(path);
    writeFileSync(path, bytes(old));
  }
};
const DAMAGE = {
  'a deleted folder': (dir) => rmSync(dir, { recursive: true }),
  'missing objects': (dir) => filesIn(dir, 'objects/pack/*').forEach((path) => rmSync(path)),
  'corrupt objects': overwrite('objects/pack/*.pack', (old) =>
    old.fill(0x55, old.length >> 2, old.length - 20),
  ),
  'an empty configuration and ref': overwrite('{config,refs/tip}', () => '\0\0\0'),
  'a lock that nobody holds': (dir) => writeFileSync(join(dir, 'refs/tip.lock'), ''),
};

test.each(Object.keys(DAMAGE).entries().toArray())('the app gets over damage %i: %s', async (index, kind) => {
  const { app, person, github } = await addRepository(lab, `acme/damaged-${index}`);
  await app.preview(scalePayments(3));
  DAMAGE[kind](copyOf(github));
  const base = await person.push('main', { 'NOTES.md': 'More.\n' });
  const first = await app.propose(scalePayments(4), 'key');
  const { status, body } = first.status === 503 ? await app.propose(scalePayments(4), 'key') : first;
  expect([status, body.report?.base, body.report?.facts.affectedPods]).toEqual([201, base, 2]);
});

test('what a killed Git left behind is removed at the next start, and the rest is kept', async () => {
  const dir = tempDir();
  const before = await new Mirrors(dir, Infinity, rethrow).open(1, remote);
  await before.defaultTip('main');
  const left = ['config.lock', 'refs/tip.lock', 'objects/pack/tmp_pack_a1b2c3'].map((name) =>
    join(dir, '1.git', name),
  );
  for (const path of left) writeFileSync(path, '');
  const after = await new Mirrors(dir, Infinity, rethrow).open(1, remote);
  expect(left.filter(existsSync)).toEqual([]);
  expect((await after.repository.findCommit('refs/tip'))?.sha).toBe(lab.seed.head);
});

test('over its size the cache drops the copies that were idle longest, and never one in use', async () => {
  const dir = tempDir();
  const mirrors = new Mirrors(dir, 2.5 * 2 ** 20, rethrow);
  const copies = () => globSync('*', { cwd: dir }).toSorted();
  for (const id of [1, 2, 3, 4]) {
    vi.setSystemTime(Date.now() + 1000);
    await mirrors.open(id, remote);
    mkdirSync(join(dir, `${id}.git/bulk`));
    writeFileSync(join(dir, `${id}.git/bulk/bytes`), Buffer.alloc(2 ** 20, 1));
  }
  await mirrors.tidy();
  expect(copies()).toHaveLength(4);
  vi.setSystemTime(Date.now() + 4 * 60_000);
  await mirrors.open(1, remote);
  vi.setSystemTime(Date.now() + 12 * 60_000);
  await mirrors.tidy();
  expect(copies()).toEqual(['1.git', '4.git']);
  expect((await (await mirrors.open(2, remote)).defaultTip('main'))?.sha).toBe(lab.seed.head);
});

test('packs that have piled up are merged while the copy is in use', async () => {
  const mirrors = new Mirrors(tempDir(), Infinity, rethrow);
  const mirror = await mirrors.open(1, remote);
  await mirror.defaultTip('main');
  const { dir } = mirror.repository;
  const input = Array.from({ length: 55 }, (_, index) => `blob\ndata 3\n${100 + index}\ncheckpoint\n`).join(
    '',
  );
  execFileSync('git', ['-c', 'fastimport.unpackLimit=0', 'fast-import', '--quiet'], { cwd: dir, input });
  expect(filesIn(dir, 'objects/pack/*.pack')).toHaveLength(56);
  await mirrors.tidy();
  // One of what the branch holds, and one of the rest.
  expect(filesIn(dir, 'objects/pack/*.pack')).toHaveLength(2);
  expect(await mirrors.open(1, remote)).toBe(mirror);
  expect((await mirror.repository.findCommit('refs/tip'))?.sha).toBe(lab.seed.head);
});
