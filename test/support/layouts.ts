import { delimiter } from 'node:path';
import { vi } from 'vitest';
import { identityOf } from '../../src/kube/object.ts';
import { projectPath } from '../../src/paths.ts';
import { baseOf } from './engine.ts';
import { object, yaml } from './manifests.ts';

export const REPOSITORY_URL = 'https://github.com/acme/gitops.git';

export const withJsonnet = () =>
  vi.stubEnv('PATH', [projectPath('test/render/bin'), process.env.PATH].join(delimiter));

export const under = (folder, files) =>
  Object.fromEntries(Object.entries<any>(files).map(([path, content]) => [`${folder}/${path}`, content]));

export const configMap = (name, data = {}, namespace: string | null = null) =>
  object('ConfigMap', name, { data }, namespace);

/** A chart whose ConfigMap shows every value that it was given, with its type. */
export const chart = ({ name = 'web', version = '1.0.0', metadata = {}, files = {} }: any = {}) => ({
  'Chart.yaml': yaml({ apiVersion: 'v2', name, version, ...metadata }),
  'values.yaml': yaml({ replicas: 2, tag: 'v1', from: { chart: 'default' } }),
  'templates/values.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  release: {{ .Release.Namespace }}/{{ .Release.Name }}@{{ .Chart.Version }}
  values: {{ toJson .Values | quote }}
`,
  'templates/deployment.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ .Chart.Name }} }}
  template:
    metadata: {labels: {app: {{ .Chart.Name }} }}
    spec:
      containers: [{name: app, image: "reg.test/web:{{ .Values.tag }}"}]
`,
  ...files,
});

export const fluxSource = (kind, name, spec, namespace = 'flux-system') =>
  object(kind, name, { spec }, namespace, 'source.toolkit.fluxcd.io/v1');

export const GIT_SOURCE = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

export const kustomization = (name, path, spec = {}) =>
  object(
    'Kustomization',
    name,
    { spec: { interval: '10m', prune: true, sourceRef: GIT_SOURCE, path: `./${path}`, ...spec } },
    'flux-system',
    'kustomize.toolkit.fluxcd.io/v1',
  );

export const helmRelease = (name, spec, namespace: string | null = 'shop') =>
  object('HelmRelease', name, { spec }, namespace, 'helm.toolkit.fluxcd.io/v2');

export const chartInGit = (path, more = {}) => ({
  chart: { spec: { chart: `./${path}`, sourceRef: GIT_SOURCE, ...more } },
});

export const byIdentity = (objects) => Object.fromEntries(objects.map((one) => [identityOf(one), one]));

export async function targetNames(repo, urls?) {
  return (await (await baseOf(repo, 'HEAD', urls)).layout.targets()).map(({ name }) => name);
}

/** The objects of a target, or of one of its HelmReleases. */
export async function rendered(repo, name, { release, urls }: any = {}): Promise<any[]> {
  const { layout } = await baseOf(repo, 'HEAD', urls);
  const target = (await layout.targets()).find((one) => one.name === name);
  if (!target) throw new Error(`No target is named ${name}.`);
  return (await layout.render(await layout.part({ target: target.id, release }))).all();
}
