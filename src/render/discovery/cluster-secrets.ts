import { type KubeObject, refOf } from '../../kube/object.ts';
import { type KnownCluster, knownCluster } from '../../model/known-cluster.ts';
import { objectAt, stringAt } from '../../util/json.ts';

export const CLUSTER_SECRET_LABEL = 'argocd.argoproj.io/secret-type';

/**
 * The cluster that an Argo CD cluster Secret registers. Only its name, its server and its metadata are read:
 * `config` holds the credentials.
 */
export function clusterOfSecret(secret: KubeObject): KnownCluster | undefined {
  const labels = textsAt(secret, 'labels');
  if (secret.kind !== 'Secret' || labels[CLUSTER_SECRET_LABEL] !== 'cluster') return undefined;
  const field = (key: string): string | undefined => {
    const [plain, encoded] = [stringAt(secret, 'stringData', key), stringAt(secret, 'data', key)];
    if ((plain ?? encoded)?.startsWith('ENC[')) return undefined;
    return plain ?? (encoded && Buffer.from(encoded, 'base64').toString());
  };
  return knownCluster({
    name: field('name') || refOf(secret).name,
    server: field('server') || null,
    labels,
    annotations: textsAt(secret, 'annotations'),
    foundIn: 'secret',
  });
}

/** With the Secrets that an Argo CD gets, which an overlay or a chart may have labelled. The configuration still wins. */
export function withRenderedSecrets(
  known: readonly KnownCluster[],
  rendered: readonly KubeObject[],
): KnownCluster[] {
  const byName = new Map(known.map((cluster) => [cluster.name, cluster]));
  for (const cluster of rendered.flatMap((object) => clusterOfSecret(object) ?? [])) {
    const written = byName.get(cluster.name);
    byName.set(
      cluster.name,
      written?.foundIn === 'configuration'
        ? { ...written, labels: { ...cluster.labels, ...written.labels } }
        : cluster,
    );
  }
  return [...byName.values()];
}

function textsAt(object: KubeObject, key: string): Record<string, string> {
  const entries = Object.entries(objectAt(object, 'metadata', key) ?? {});
  return Object.fromEntries(
    entries.flatMap(([name, value]) => (typeof value === 'string' ? [[name, value]] : [])),
  );
}
