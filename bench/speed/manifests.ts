import { createHash } from 'node:crypto';
import { stringify } from 'yaml';

/** One service is a Deployment, a Service and a ConfigMap. */
export const OBJECTS_PER_SERVICE = 3;

export interface Service {
  name: string;
  /** Decides how large its manifests are. */
  size: number;
}

export function servicesFrom(seed: number, count: number): [Service, ...Service[]] {
  const service = (index: number): Service => {
    const digest = createHash('sha256').update(`${seed} ${index}`).digest();
    return { name: `app-${digest.toString('hex', 0, 5)}`, size: 2 + (digest.readUInt8(5) % 6) };
  };
  return [service(0), ...Array.from({ length: count - 1 }, (_, index) => service(index + 1))];
}

/** Every one of the three objects carries `revision`, so that a change can reach them all. */
export function manifestsOf({ name, size }: Service, { tag = '1.0.0', revision = 'a' } = {}): string {
  const selector = { 'app.kubernetes.io/name': name };
  const metadata = { name, labels: { ...selector, revision } };
  const settings = Array.from(
    { length: size },
    (_, index) => [`SETTING_${index}`, `value-${index}`] as const,
  );
  const container = {
    name: 'app',
    image: `images.example.com/${name}:${tag}`,
    ports: [{ name: 'http', containerPort: 8080 }],
    env: settings.map(([key, value]) => ({ name: `OWN_${key}`, value })),
    envFrom: [{ configMapRef: { name } }],
    resources: { requests: { cpu: `${size * 50}m`, memory: `${size * 64}Mi` } },
    readinessProbe: { httpGet: { path: '/ready', port: 'http' } },
  };
  const template = { metadata: { labels: selector }, spec: { containers: [container] } };
  const ports = [{ name: 'http', port: 80, targetPort: 'http', protocol: 'TCP' }];
  return documents(
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 2, selector: { matchLabels: selector }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { clusterIP: 'None', selector, ports } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: Object.fromEntries(settings) },
  );
}

export function kustomizationOf(resources: string[], more: object = {}): string {
  return documents({
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    ...more,
    resources,
  });
}

export function fluxKustomizationOf(name: string, path: string): string {
  return documents({
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: 'flux-system' },
    spec: {
      interval: '10m',
      path: `./${path}`,
      prune: true,
      sourceRef: { kind: 'GitRepository', name: 'flux-system' },
    },
  });
}

export function applicationOf(name: string, path: string, namespace: string): string {
  return documents({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd' },
    spec: applicationSpec(path, namespace),
  });
}

export function applicationSetOf(folders: string, namespace: string): string {
  const git = { repoURL: REPOSITORY_URL, revision: 'main', directories: [{ path: folders }] };
  const template = { metadata: { name: '{{path[1]}}' }, spec: applicationSpec('{{path}}', namespace) };
  return documents({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'services', namespace: 'argocd' },
    spec: { generators: [{ git }], template },
  });
}

const REPOSITORY_URL = 'https://github.example.com/acme/gitops.git';

function applicationSpec(path: string, namespace: string): object {
  return {
    project: 'default',
    source: { repoURL: REPOSITORY_URL, targetRevision: 'main', path },
    destination: { server: 'https://kubernetes.default.svc', namespace },
    syncPolicy: { automated: { prune: true } },
  };
}

export function documents(...values: object[]): string {
  return values.map((value) => stringify(value, { aliasDuplicateObjects: false })).join('---\n');
}
