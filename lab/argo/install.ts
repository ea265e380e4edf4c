import { randomUUID } from 'node:crypto';
import type { KubeApi } from '../kubernetes/api.ts';
import { together, waitFor } from '../wait.ts';

const GROUP = 'argoproj.io';
const KINDS = ['Application', 'AppProject', 'ApplicationSet'];
const IN_NAMESPACE = `/apis/${GROUP}/v1alpha1/namespaces/argocd`;
const PART_OF_ARGO_CD = { 'app.kubernetes.io/part-of': 'argocd' };

/** The least that Argo CD's controller needs in a cluster. `cloneUrl` holds the repository's credential. */
export async function installArgoCd(api: KubeApi, cloneUrl: string): Promise<void> {
  await together([
    api.create('/api/v1/namespaces', { metadata: { name: 'argocd' } }),
    ...KINDS.map((kind) => defineKind(api, kind)),
  ]);
  const secret = (name: string, labels: object, stringData: object): Promise<unknown> =>
    api.create('/api/v1/namespaces/argocd/secrets', { metadata: { name, labels }, stringData });
  const { server, ca, token } = api.credentials;
  const { origin, pathname, username, password } = new URL(cloneUrl);

  await together([
    api.create('/api/v1/namespaces/argocd/configmaps', {
      metadata: { name: 'argocd-cm', labels: PART_OF_ARGO_CD },
      data: { 'cluster.inClusterEnabled': 'false' },
    }),
    secret('argocd-secret', PART_OF_ARGO_CD, { 'server.secretkey': randomUUID() }),
    secret('lab', ofType('cluster'), {
      name: 'lab',
      server,
      config: JSON.stringify({ bearerToken: token, tlsClientConfig: { caData: btoa(ca) } }),
    }),
    secret('gitops', ofType('repository'), { url: origin + pathname, username, password }),
    api.create(`${IN_NAMESPACE}/appprojects`, {
      apiVersion: `${GROUP}/v1alpha1`,
      kind: 'AppProject',
      metadata: { name: 'default' },
      spec: {
        sourceRepos: ['*'],
        destinations: [{ server: '*', namespace: '*' }],
        clusterResourceWhitelist: [{ group: '*', kind: '*' }],
      },
    }),
  ]);
}

function ofType(type: string): object {
  return { 'argocd.argoproj.io/secret-type': type };
}

async function defineKind(api: KubeApi, kind: string): Promise<void> {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await api.create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
    },
  });
  await waitFor(`the kind ${kind}`, () => api.succeeds(`${IN_NAMESPACE}/${plural}`));
}
