import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { finalAnswer, propose } from '../../../lab/agent.ts';
import { copyRepository } from '../../../lab/seed/copy.ts';
import { startWorld } from '../../../lab/world.ts';
import { makeRepo, tempDir, workTree } from '../../support/repo.ts';
import { SHOP } from '../../support/shop.ts';

function copyOf(repo, target?) {
  const home = tempDir();
  return copyRepository(join(home, 'copy'), home, { source: repo.dir, target });
}

test('a clone that has never heard of Proviso gets its first card, and is not changed', async () => {
  const repo = makeRepo(SHOP);
  repo.git('branch', '--move', 'master');
  const state = () => repo.git('for-each-ref') + repo.git('status', '--porcelain');
  const before = state();
  const world = await startWorld({ copyOf: { source: repo.dir, target: 'warehouse' } });
  onTestFinished(world.stop);
  const { report } = await finalAnswer(world, await propose(world, world.copy!.proposal));
  expect(report).toMatchObject({
    verdict: { decision: 'allow', provisional: false },
    facts: { objects: [{ name: 'stock', dryRun: 'passed' }], workloads: [{ replicas: { from: 2, to: 3 } }] },
  });
  expect(state()).toBe(before);
  expect(world.copy!.branch).toBe('master');
});

test('where no Deployment can be scaled, a label is proposed', async () => {
  const { proposal } = await copyOf(makeRepo({ 'shop/service.yaml': SHOP['shop/service.yaml'] }));
  expect(proposal.changes).toMatchObject([{ action: 'k8s.set_metadata', kind: 'Service' }]);
});

test('a clone that lacks a file is copied without it', async () => {
  const repo = makeRepo({ ...SHOP, 'logo.png': 'large' });
  rmSync(join(repo.dir, '.git/objects', repo.git('rev-parse', 'HEAD:logo.png').replace(/^../, '$&/')));
  const { dir } = await copyOf(repo);
  expect(workTree(dir).git('ls-tree', '--name-only', 'main')).toBe('.github\nshop\nwarehouse');
});

test('a wrong target is answered with the known ones', async () => {
  await expect(copyOf(makeRepo(SHOP), 'shpo')).rejects.toThrow('try `shop` or `warehouse`');
});
