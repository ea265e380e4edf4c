import { stringify } from 'yaml';

export const yaml = (...values) =>
  values.map((value) => stringify(value, { version: '1.1', aliasDuplicateObjects: false })).join('---\n');

export function workload(
  name,
  {
    kind = 'Deployment',
    namespace = 'shop',
    replicas = 2,
    image = `reg.test/${name}:v1`,
    container = {},
    pod = {},
    spec = {},
  }: any = {},
) {
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, ...(namespace && { namespace }) },
    spec: {
      ...(replicas !== null && kind !== 'DaemonSet' && { replicas }),
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: 'app', image, ...container }], ...pod },
      },
      ...spec,
    },
  };
}

export const deployment = (name, options?) => yaml(workload(name, options));

export const object = (kind, name, fields = {}, namespace: string | null = 'shop', apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  ...fields,
});

export function application(name, source, spec = {}) {
  return object(
    'Application',
    name,
    {
      spec: {
        project: 'default',
        source: { repoURL: 'https://github.com/acme/gitops.git', targetRevision: 'HEAD', ...source },
        destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
        syncPolicy: { automated: { prune: true } },
        ...spec,
      },
    },
    'argocd',
    'argoproj.io/v1alpha1',
  );
}

export const change = (action, name, keys = {}) => ({
  action: `k8s.${action}`,
  namespace: 'shop',
  name,
  ...keys,
});
