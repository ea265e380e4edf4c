import type { Application } from './argo/application.ts';
import type { LabArgoCd } from './argocd.ts';
import type { LabCluster } from './cluster.ts';
import type { StatusPanel } from './github/server.ts';
import { ALL_DEPLOYMENTS, revisionOf, type Deployment } from './kubernetes/deployments.ts';

type Row = StatusPanel['rows'][number];

export const WHAT_IS_REAL =
  'Kubernetes and Argo CD are real. GitHub is a local stand-in, and the pods run no containers.';

/** What the web pages show of the cluster, so that a person sees a merge arrive. */
export async function clusterStatus(cluster: LabCluster, argocd?: LabArgoCd): Promise<StatusPanel> {
  const [applications = [], deployments] = await Promise.all([
    argocd?.applications(),
    cluster.api.get<{ items: Deployment[] }>(ALL_DEPLOYMENTS),
  ]);
  return {
    title: 'Live cluster',
    rows: [...applications.map(applicationRow), ...deployments.items.map(deploymentRow)],
    note: WHAT_IS_REAL,
  };
}

function applicationRow({ metadata, status }: Application): Row {
  const states = [status?.sync?.status ?? 'Unknown', status?.health?.status ?? 'Unknown'];
  const commit = status?.sync?.revision?.slice(0, 7) ?? 'no commit';
  return { label: `Argo CD: ${metadata.name}`, value: `${states.join(', ')} at ${commit}` };
}

function deploymentRow(deployment: Deployment): Row {
  const { metadata, spec, status } = deployment;
  const images = spec.template.spec.containers.map(({ image }) => image.split('/').at(-1)).join(', ');
  return {
    label: `${metadata.namespace}/${metadata.name}`,
    value: `${status.readyReplicas ?? 0}/${spec.replicas} ready, ${images}, revision ${revisionOf(deployment)}`,
  };
}
