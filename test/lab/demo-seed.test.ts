import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../lab/cluster.ts';
import { runCommand } from '../../lab/process/command.ts';
import { seedCluster } from '../../lab/seed/live.ts';
import { seedRepository } from '../../lab/seed/repository.ts';
import { scratchFolder } from '../support/scratch.ts';

test('the Git history and the live ReplicaSets tell of the same releases', async () => {
  const dir = scratchFolder();
  const seed = await seedRepository(join(dir, 'repository'));
  const cluster = await startCluster(join(dir, 'cluster'));
  onTestFinished(cluster.stop);
  await seedCluster(cluster, seed);

  const { items } = await cluster.api.get('/apis/apps/v1/namespaces/demo/replicasets');
  const live = items.map(({ metadata, spec, status }) => [
    Number(metadata.annotations['deployment.kubernetes.io/revision']),
    spec.template.spec.containers[0].image.split('/').at(-1),
    status.readyReplicas ?? 0,
  ]);
  expect(live).toEqual(
    expect.arrayContaining([
      [25, 'pay:1.9.0', 2],
      [24, 'pay:1.8.3', 0],
      [3, 'users:2.1.1', 1],
      [2, 'users:2.1.0', 0],
    ]),
  );

  const log = await runCommand('git', ['log', '--reverse', '--patch', 'apps/demo'], { dir: seed.dir });
  const tagsInGit = (name) =>
    [...log.matchAll(new RegExp(`acme/${name}\\n(?:-.*\\n)?\\+ +newTag: (\\S+)`, 'g'))].map(([, tag]) => tag);
  for (const [revision, image] of live) {
    const [name, tag] = image.split(':');
    expect(tagsInGit(name)[revision - 1]).toBe(tag);
  }
});
