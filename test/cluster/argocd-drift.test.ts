import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startArgoCd } from '../../lab/argocd.ts';
import { startGitHub } from '../../lab/github/server.ts';
import { eventually } from '../support/github.ts';
import { application, workload } from '../support/manifests.ts';
import { useCluster } from './support/lab.ts';
import { web } from './support/objects.ts';
import { podsIn, watchPods } from './support/witness.ts';

const newPlace = useCluster();

test('a sync by the real Argo CD resets a hand-scaled workload beside the changed one, as predicted', async () => {
  const place = await newPlace();
  const { cluster, repo, namespace } = place;
  const github = await startGitHub({
    dir: join(cluster.dir, 'github'),
    repository: 'acme/gitops',
    users: {},
  });
  onTestFinished(github.stop);
  const argocd = await startArgoCd(join(cluster.dir, 'argocd'), cluster, github.cloneUrl);
  onTestFinished(argocd.stop);
  const app = application(
    'app',
    { repoURL: github.publicCloneUrl, path: 'app' },
    { destination: { server: cluster.api.credentials.server, namespace } },
  );
  async function merge() {
    await repo.transfer('push', '--quiet', github.cloneUrl, 'main');
    const commit = repo.git('rev-parse', 'HEAD');
    await argocd.refresh(commit);
    return commit;
  }
  const runs = (images) =>
    eventually(async () => {
      const pods = await podsIn(place);
      const seen = pods.map(({ spec, status }) => `${spec.containers[0].image.slice(9)} ${status.phase}`);
      expect(seen.toSorted()).toEqual(images.map((one) => `${one} Running`));
    });

  place.commit([web(2), workload('worker', { replicas: 1 })], { 'sync.yaml': place.text([app]) });
  const first = await merge();
  await place.apply([app]);
  await argocd.waitForSync(first);
  await place.kubectl('scale', 'deployment/worker', '--replicas=4');
  await runs(['web:v1', 'web:v1', ...Array(4).fill('worker:v1')]);

  const { facts } = await place.check([web(2, 2), workload('worker', { replicas: 1 })]);
  expect(facts).toMatchObject({
    workloads: [
      { name: 'web', cause: 'change', pods: { replaced: 2, added: 0, removed: 0 } },
      { name: 'worker', cause: 'drift', pods: { replaced: 0, added: 0, removed: 3 } },
    ],
    drift: [{ name: 'worker', git: '1', live: '4', overwritten: true }],
    affectedPods: 5,
  });
  const watch = await watchPods(place);
  await argocd.waitForSync(await merge());
  await runs(['web:v2', 'web:v2', 'worker:v1']);
  expect(await watch.finish()).toEqual({ replaced: 2, added: 0, removed: 3 });
});
