import type { KnownCluster } from '../../../model/known-cluster.ts';
import { type JsonObject, listAt, objectAt } from '../../../util/json.ts';
import { flattened, isSelected, normalized } from './parameters.ts';

const SECRET_LABEL = { 'argocd.argoproj.io/secret-type': 'cluster' };
const LOCAL = { name: 'in-cluster', server: 'https://kubernetes.default.svc' };

/** The clusters as one Argo CD knows them. */
export interface Registry {
  clusters: readonly KnownCluster[];
  /** Clusters are often registered outside Git, so only the configuration can say that there are no others. */
  isComplete: boolean;
}

export function clustersManagedBy(hub: string | null, all: readonly KnownCluster[]): Registry {
  const clusters = all.flatMap((cluster) => {
    const { name, server, root, labels, managedBy } = cluster;
    if (name === hub && server === null)
      return { ...cluster, ...(Object.keys(labels).length > 0 ? { server: LOCAL.server } : LOCAL) };
    if (managedBy.length > 0) return hub !== null && managedBy.includes(hub) ? cluster : [];
    // A cluster with a root of its own has its own Argo CD.
    return root && server === null ? [] : cluster;
  });
  // An entry that only names a root says nothing about the clusters that are registered there.
  const isComplete = clusters.some(
    ({ foundIn, root, labels }) => foundIn === 'configuration' && (!root || Object.keys(labels).length > 0),
  );
  return { clusters, isComplete };
}

/** The parameters of a `clusters` generator, before its `values`: one set for each cluster Secret that it selects. */
export function clusterParameters(
  generator: JsonObject,
  clusters: readonly KnownCluster[],
  isGoTemplate: boolean,
): JsonObject[] {
  const selector = objectAt(generator, 'selector');
  const withSecret = clusters.filter(
    ({ name, labels }) => name !== LOCAL.name || Object.keys(labels).length > 0,
  );
  const selected = withSecret.flatMap(({ name, server, labels: own, annotations }): JsonObject[] => {
    const labels = { ...own, ...SECRET_LABEL };
    if (!isSelected(selector, labels)) return [];
    const metadata = { labels, ...(Object.keys(annotations).length > 0 && { annotations }) };
    return [
      {
        ...namesOf({ name, server: server ?? name }),
        ...(isGoTemplate ? { metadata } : flattened({ metadata })),
      },
    ];
  });
  // Argo CD's own cluster needs no Secret, and without one it has no labels for a selector to match.
  const selectsAll =
    Object.keys(objectAt(selector, 'matchLabels') ?? {}).length +
      listAt(selector, 'matchExpressions').length ===
    0;
  const hasLocal = withSecret.some(({ name, server }) => server === LOCAL.server || name === LOCAL.name);
  return selectsAll && !hasLocal ? [...selected, namesOf(LOCAL)] : selected;
}

function namesOf({ name, server }: { name: string; server: string }): JsonObject {
  return { name, nameNormalized: normalized(name), server, project: '' };
}
