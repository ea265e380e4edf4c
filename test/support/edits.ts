import { propose } from './engine.ts';
import { object, yaml } from './manifests.ts';
import { makeRepo } from './repo.ts';

const EDIT_RULES = ['out-of-scope', 'facts-unavailable', 'cannot-edit', 'unintended-effect', 'no-effect'];

/** The lines that an intent changes in a repository or in these files, or else the rule that refused the edit. */
export async function edit(files, ...changes) {
  const { lines, rules } = await propose(files.dir ? files : makeRepo(files), changes);
  return lines.length > 0 ? lines.join('\n') : rules.find((rule) => EDIT_RULES.includes(rule));
}

export const config = (settings) => ({ '.github/proviso.yml': yaml(settings) });

export const TEMPLATE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {{ merge (dict "app.kubernetes.io/version" .Values.image.tag) .Values.labels | toJson }}
spec:
  replicas: {{ .Values.replicaCount }}
  minReadySeconds: 5
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {{ merge (dict "checksum/config" (toJson .Values.config | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      containers:
        - name: app
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          env: {{ toJson .Values.extraEnv }}
          envFrom: [{configMapRef: {name: settings}}]
          resources: {{ toJson .Values.resources }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {{ toJson .Values.config }}
{{- if .Values.service.enabled }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
{{- end }}
{{- range .Values.extraObjects }}
---
{{ toJson . }}
{{- end }}
`;

export const DEFAULTS = `replicaCount: 2
image:
  repository: reg.test/web
  tag: v0
labels: {}
podAnnotations: {}
extraEnv: []
resources: {}
config:
  mode: slow
service:
  enabled: true
extraObjects: []
`;

export const chart = (folder = 'chart/', version = '1.0.0') => ({
  [`${folder}Chart.yaml`]: `apiVersion: v2\nname: web\nversion: ${version}\n`,
  [`${folder}values.yaml`]: DEFAULTS,
  [`${folder}templates/all.yaml`]: TEMPLATE,
});

const GIT = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

export const fluxKustomization = (name, spec = {}) =>
  object(
    'Kustomization',
    name,
    { spec: { path: `./${name}`, prune: true, sourceRef: GIT, ...spec } },
    'flux-system',
    'kustomize.toolkit.fluxcd.io/v1',
  );

export const helmRelease = (spec: any = {}, namespace: string | null = 'shop') =>
  object(
    'HelmRelease',
    'web',
    { spec: { ...(!spec.chartRef && { chart: { spec: { chart: './chart', sourceRef: GIT } } }), ...spec } },
    namespace,
    'helm.toolkit.fluxcd.io/v2',
  );

export const fluxSource = (kind, spec) =>
  object(kind, 'charts', { spec }, 'shop', 'source.toolkit.fluxcd.io/v1');

export const setValues = (values, release: any = { namespace: 'shop', name: 'web' }) => ({
  action: 'helm.set_values',
  ...release,
  values,
});

export const setVersion = (version, release: any = { namespace: 'shop', name: 'web' }) => ({
  action: 'helm.set_version',
  ...release,
  version,
});
