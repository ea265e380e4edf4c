import { chartInGit, fluxSource, helmRelease, kustomization, REPOSITORY_URL } from './layouts.ts';
import { application, deployment, object, yaml } from './manifests.ts';

export const annotated = (one, annotations) => ({ ...one, metadata: { ...one.metadata, annotations } });

export const withFinalizer = (app) => ({
  ...app,
  metadata: { ...app.metadata, finalizers: ['resources-finalizer.argocd.argoproj.io'] },
});

export const job = (name, annotations, image = 'reg.test/job:v1') =>
  annotated(
    object(
      'Job',
      name,
      { spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } } } },
      'shop',
      'batch/v1',
    ),
    annotations,
  );

export const argoRoot = (spec = {}) => ({
  'root.yaml': yaml(
    application(
      'root',
      { path: 'argo' },
      { destination: { server: 'https://kubernetes.default.svc', namespace: 'argocd' }, ...spec },
    ),
  ),
});

/** A cluster whose Kustomization `apps` applies the folder of that name. */
export const fluxRoot = (spec = {}) => ({
  'clusters/lab/flux-system/gotk-sync.yaml': yaml(
    fluxSource('GitRepository', 'flux-system', { url: REPOSITORY_URL, ref: { branch: 'main' } }),
    kustomization('flux-system', 'clusters/lab'),
  ),
  'clusters/lab/apps.yaml': yaml(kustomization('apps', 'apps', spec)),
});

export const storeRelease = (spec = {}, ofChart = {}) => ({
  'apps/store.yaml': yaml(helmRelease('store', { ...chartInGit('charts/store', ofChart), ...spec })),
});

export const storeVersion = (version) => ({
  'charts/store/Chart.yaml': yaml({ apiVersion: 'v2', name: 'store', version }),
});

/** A chart of three pods, and a claim that `persist` switches off. */
export const storeChart = (templates = {}) => ({
  ...storeVersion('1.0.0'),
  'charts/store/values.yaml': yaml({ replicas: 3, persist: true, tag: 'v1' }),
  'charts/store/templates/store.yaml': deployment('store', { replicas: 77 })
    .replace('77', '{{ .Values.replicas }}')
    .replace(':v1', ':{{ .Values.tag }}'),
  'charts/store/templates/claim.yaml': `{{ if .Values.persist }}\n${yaml(object('PersistentVolumeClaim', 'data'))}{{ end }}`,
  ...Object.fromEntries(
    Object.entries(templates).map(([name, text]) => [`charts/store/templates/${name}`, text]),
  ),
});

/** What a person reads first on a card. */
export const gist = ({ facts, verdict }) => [verdict.level, facts.affectedPods, facts.undo.kind];
