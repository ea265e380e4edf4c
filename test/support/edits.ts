import { propose } from './engine.ts';
import * as layouts from './layouts.ts';
import { application, change, yaml } from './manifests.ts';
import { makeRepo } from './repo.ts';

const EDIT_RULES = ['out-of-scope', 'facts-unavailable', 'cannot-edit', 'unintended-effect', 'no-effect'];

/** The lines that an intent changes in a repository or in these files, or else the rule that refused the edit. */
export async function edit(files, ...changes) {
  const { lines, rules } = await propose(files.dir ? files : makeRepo(files), changes);
  return lines.length > 0 ? lines.join('\n') : rules.find((rule) => EDIT_RULES.includes(rule));
}

export const config = (settings) => ({ '.github/proviso.yml': yaml(settings) });

export const [tag, scale] = [
  change('set_image', 'web', { tag: 'v6' }),
  change('scale', 'web', { replicas: 3 }),
];
export const undo = change('rollout_undo', 'web');

/** A Kustomize overlay of `../base`. */
export const overlay = (rest = '', namespace = 'shop') =>
  `namespace: ${namespace}\nresources:\n  - ../base\n${rest}`;

/** An Argo CD Application named `web`. */
export const app = (source, spec?) => ({ 'argocd/web.yaml': yaml(application('web', source, spec)) });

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

export const fluxKustomization = (name, spec = {}) => layouts.kustomization(name, name, spec);

/** What Flux itself is given. */
export const cluster = (...objects) => ({ 'clusters/main/apps.yaml': yaml(...objects) });

/** These objects, in a folder that Flux applies. */
export const fluxApps = (...objects) => ({
  ...cluster(fluxKustomization('apps')),
  'apps/web.yaml': yaml(...objects),
});

export const helmRelease = (spec: any = {}, namespace: string | null = 'shop') =>
  layouts.helmRelease('web', { ...(!spec.chartRef && layouts.chartInGit('chart')), ...spec }, namespace);

export const fluxSource = (kind, spec) => layouts.fluxSource(kind, 'charts', spec, 'shop');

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
