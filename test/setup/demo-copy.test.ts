import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { finalAnswer, propose } from '../../lab/agent.ts';
import { copyRepository, firstProposal } from '../../lab/seed/copy.ts';
import { startWorld } from '../../lab/world.ts';
import { makeRepo, tempDir, workTree } from '../support/repo.ts';
import { SHOP } from '../support/shop.ts';

test('a clone that has never heard of Proviso gets its first card, and is not changed', async () => {
  const repo = makeRepo(SHOP);
  repo.git('branch', '--move', 'master');
  const state = () => repo.git('for-each-ref') + repo.git('status', '--porcelain');
  const before = state();
  const world = await startWorld({ copyOf: { source: repo.dir, target: 'warehouse' } });
  onTestFinished(world.stop);
  const { report } = await finalAnswer(world, await propose(world, firstProposal(world.copy!)));
  expect(report).toMatchObject({
    verdict: { decision: 'allow', provisional: false },
    facts: { objects: [{ name: 'stock', dryRun: 'passed' }], workloads: [{ replicas: { from: 2, to: 3 } }] },
  });
  expect(state()).toBe(before);
});

test('a clone that lacks a file is copied without it', async () => {
  const repo = makeRepo({ ...SHOP, 'logo.png': 'large' });
  rmSync(join(repo.dir, '.git/objects', repo.git('rev-parse', 'HEAD:logo.png').replace(/^../, '$&/')));
  const home = tempDir();
  const { dir } = await copyRepository(join(home, 'copy'), home, { source: repo.dir });
  expect(workTree(dir).git('ls-tree', '--name-only', 'main')).toBe('.github\nshop\nwarehouse');
});

test('a wrong target is answered with those that would do', async () => {
  const home = tempDir();
  await expect(
    copyRepository(join(home, 'copy'), home, { source: makeRepo(SHOP).dir, target: 'shpo' }),
  ).rejects.toThrow('try `shop` or `warehouse`');
});
