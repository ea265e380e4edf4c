import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import type { Application } from '../argo/application.ts';
import type { LabCluster } from '../cluster.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { ALL_DEPLOYMENTS, isRolledOut, revisionOf, type Deployment } from '../kubernetes/deployments.ts';
import { runCommand } from '../process/command.ts';
import { together, waitFor } from '../wait.ts';
import { RELEASES, type Released } from './releases.ts';
import type { Seed } from './repository.ts';

const ARGO_CD = 'argocd-controller';
const DEMO_DEPLOYMENTS = '/apis/apps/v1/namespaces/demo/deployments';

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { namespace: string; name: string; annotations?: Record<string, string> };
}

/** Brings the seed's Applications to the head of its repository. */
export type Deliver = (applications: Application[]) => Promise<unknown>;

/**
 * Makes the cluster agree with the seed. The real controller makes every revision; all but the last are
 * fed to it directly, which is quicker than a sync each. Without `deliver`, so is the last.
 */
export async function seedCluster(cluster: LabCluster, seed: Seed, deliver?: Deliver): Promise<void> {
  const { api } = cluster;
  const applications = readFolder<Application>(join(seed.dir, 'argocd'));
  const [rendered] = await together([
    together(applications.map((application) => render(seed, application))),
    api.create('/api/v1/namespaces', { metadata: { name: 'demo' } }),
  ]);
  await api.create('/apis/rbac.authorization.k8s.io/v1/namespaces/demo/rolebindings', {
    metadata: { name: 'proviso-logs' },
    roleRef: { kind: 'ClusterRole', name: 'proviso-logs' },
    subjects: [{ kind: 'ServiceAccount', name: 'proviso-app', namespace: 'proviso' }],
  });
  const manifests = rendered.flat();
  await together(RELEASES.map((released) => replayEarlierReleases(api, released, manifests)));

  if (deliver) await deliver(applications);
  else {
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests });
    await cluster.kubectl(['apply', `--field-manager=${ARGO_CD}`, '--filename=-'], list);
  }
  // There is no ingress controller, and Argo CD calls an Ingress healthy only once it has an address.
  await api.patch('/apis/networking.k8s.io/v1/namespaces/demo/ingresses/shop/status', {
    status: { loadBalancer: { ingress: [{ hostname: 'shop.example.com' }] } },
  });
  await waitFor('the seeded Deployments to roll out', async () =>
    (await api.get<{ items: Deployment[] }>(ALL_DEPLOYMENTS)).items.every(isRolledOut),
  );
}

async function replayEarlierReleases(api: KubeApi, { name, tags }: Released, all: Manifest[]): Promise<void> {
  const latest = JSON.stringify(
    all.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === name),
  );
  const path = `${DEMO_DEPLOYMENTS}/${name}`;
  for (const [index, tag] of tags.slice(0, -1).entries()) {
    const manifest: object = JSON.parse(latest.replace(`:${tags.at(-1)}"`, `:${tag}"`));
    if (index === 0) await api.create(`${DEMO_DEPLOYMENTS}?fieldManager=${ARGO_CD}`, manifest);
    else await api.patch(path, manifest, ARGO_CD);
    await waitFor(`revision ${index + 1} of ${name}`, async () => revisionOf(await api.get(path)) > index);
  }
  // A rollback passes over a release whose rollout never finished.
  await waitFor(`the last release but one of ${name}`, async () => isRolledOut(await api.get(path)));
}

/** An Application's objects as Argo CD sends them, with its tracking annotation. */
async function render({ dir }: Seed, application: Application): Promise<Manifest[]> {
  const folder = join(dir, application.spec.source.path);
  const manifests = readdirSync(folder).includes('kustomization.yaml')
    ? parseAllDocuments(await runCommand('kustomize', ['build', folder], { dir })).map((d): Manifest =>
        d.toJS(),
      )
    : readFolder<Manifest>(folder);
  for (const { apiVersion, kind, metadata } of manifests) {
    const group = apiVersion.split('/').at(-2) ?? '';
    const id = `${application.metadata.name}:${group}/${kind}:${metadata.namespace}/${metadata.name}`;
    metadata.annotations = { ...metadata.annotations, 'argocd.argoproj.io/tracking-id': id };
  }
  return manifests;
}

function readFolder<T>(folder: string): T[] {
  return readdirSync(folder).map((file): T => parse(readFileSync(join(folder, file), 'utf8')));
}
