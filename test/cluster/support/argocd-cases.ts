import { packChart } from '../../../lab/chart-registry.ts';
import { application, deployment, yaml } from '../../support/manifests.ts';
import { chart, configMap, under } from '../../support/layouts.ts';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const map = (name) => yaml(configMap(name, { name }));
const from = (values) => yaml({ from: values });
const patch = (name) => ({
  target: { kind: 'Deployment', name },
  patch: '- {op: add, path: /spec/minReadySeconds, value: 7}',
});

/** Each Application's sources by its name, which is also its namespace. */
export const sourcesFor = ({ repositoryUrl, ociUrl }) => ({
  flat: { path: 'plain' },
  recurse: { path: 'plain', directory: { recurse: true } },
  filtered: { path: 'plain', directory: { recurse: true, include: '{*.yml,deep/*}', exclude: '*/no.yaml' } },
  'named-tool': { path: 'base', directory: { exclude: 'kustomization.yaml' } },
  'empty-settings': { path: 'base', directory: { recurse: false } },
  jsonnet: {
    path: 'jsonnet',
    directory: {
      jsonnet: {
        libs: ['vendor'],
        extVars: [
          { name: 'app', value: '$ARGOCD_APP_NAME' },
          { name: 'count', value: '1 + 2', code: true },
        ],
        tlas: [
          { name: 'text', value: 'a=b' },
          { name: 'list', value: '["x"]', code: true },
        ],
      },
    },
  },
  overrides: {
    path: 'overlay',
    kustomize: {
      namespace: 'overrides',
      namePrefix: 'pre-',
      nameSuffix: '-post',
      images: ['reg.test/web:v3', `reg.test/api=other.test:5000/api@${DIGEST}`, 'reg.test/job=*:1.10'],
      replicas: [
        { name: 'web', count: 0 },
        { name: 'api', count: '1' },
      ],
      commonLabels: { team: '$ARGOCD_APP_NAME' },
      commonAnnotations: { app: '${ARGOCD_APP_NAMESPACE}' },
      commonAnnotationsEnvsubst: true,
      patches: [patch('api')],
      components: ['../component', '../absent'],
      ignoreMissingComponents: true,
    },
  },
  labels: {
    path: 'overlay',
    kustomize: {
      commonLabels: { team: 'a' },
      labelWithoutSelector: true,
      labelIncludeTemplates: true,
      commonAnnotations: { kept: '$HOME' },
    },
  },
  'source-files': { path: 'tuned', kustomize: { images: ['reg.test/web:v2'], namePrefix: 'app-' } },
  helm: {
    path: 'chart',
    helm: {
      releaseName: 'other',
      valueFiles: ['one.yaml', '../values/$ARGOCD_APP_NAME.yaml', '/values/root.yaml', 'absent.yaml'],
      ignoreMissingValueFiles: true,
      values: 'from: {inline: text, chart: null}\nanswer: yes\nlarge: 12345678901\n',
      parameters: [
        { name: 'from.one', value: 'a,b' },
        { name: 'number', value: '7' },
        { name: 'text', value: '7', forceString: true },
        { name: 'list', value: '{a,b}' },
        { name: 'dotted\\.key', value: '$ARGOCD_APP_NAME $$5 $UNSET.' },
      ],
      fileParameters: [{ name: 'file', path: 'one.yaml' }],
    },
  },
  'values-object': { path: 'chart', helm: { values: from({ lost: 1 }), valuesObject: { from: { won: 1 } } } },
  'patch-file': { path: 'tuned', kustomize: { namePrefix: 'app-' } },
  'values-file': {
    path: 'chart',
    helm: { valuesObject: { tag: 'application', from: { kept: 1, replaced: 1 } } },
  },
  'helm-source-file': { path: 'chart', helm: { parameters: [{ name: 'tag', value: 'application' }] } },
  dependencies: { path: 'umbrella' },
  repository: {
    repoURL: repositoryUrl,
    chart: 'web',
    targetRevision: '1.x',
    helm: { valueFiles: ['extra.yaml'], valuesObject: { tag: 'v4' } },
  },
  oci: {
    repoURL: `${ociUrl}/web`,
    path: '.',
    targetRevision: '1.1.0',
    helm: { valuesObject: { tag: 'v5' } },
  },
  'several-sources': [
    {
      repoURL: repositoryUrl,
      chart: 'web',
      targetRevision: '1.0.0',
      helm: { valueFiles: ['$values/values/root.yaml'] },
    },
    { ref: 'values' },
    { path: 'last' },
  ],
  'plain-parent': { path: 'parents/plain' },
  'kustomize-parent': { path: 'parents/kustomize' },
  'chart-parent': { path: 'parents/chart', helm: { parameters: [{ name: 'tag', value: 'v8' }] } },
});

export const CHILDREN = ['plain-child', 'kustomize-child', 'chart-child'];

export const PUBLISHED = ['1.0.0', '1.1.0', '2.0.0'].map((version) =>
  chart({ version, files: { 'extra.yaml': from({ extra: version }) } }),
);

export function applicationOf(name, sources, repoURL) {
  const filled = [sources].flat().map((source) => ({ repoURL, targetRevision: 'HEAD', ...source }));
  return application(name, null, {
    source: Array.isArray(sources) ? undefined : filled[0],
    sources: Array.isArray(sources) ? filled : undefined,
    destination: { name: 'lab', namespace: name },
  });
}

export async function filesFor({ repositoryUrl }, repoURL) {
  const child = (name, source) => yaml(applicationOf(name, source, repoURL));
  const workloads = ['web', 'api', 'job'].map((name) => deployment(name, { namespace: null, replicas: 0 }));
  const dependencies = [
    { name: 'web', version: '~1.0.0', repository: repositoryUrl, alias: 'old' },
    { name: 'web', version: '2.0.0', repository: repositoryUrl, alias: 'new' },
    { name: 'near', version: '1.0.0', repository: 'file://../near' },
  ];
  return {
    ...under('plain', {
      'a.yaml': `---\n${map('a')}---\n# nothing\n---\n${yaml({ apiVersion: 'v1', kind: 'List', items: [configMap('item')] })}`,
      'b.yml': map('b').replaceAll('\n', '\r\n'),
      'c.json': JSON.stringify(configMap('c')),
      'values.yaml': 'replicas: 2\n',
      'skipped.yaml': `# +argocd:skip-file-rendering\n${map('skipped')}`,
      'deep/er/d.yaml': map('d'),
      'deep/no.yaml': map('no'),
      'other/e.yml': map('e'),
    }),
    'jsonnet/list.jsonnet': `local map = import 'map.libsonnet';
function(text, list) [map(std.extVar('app'), {text: text, count: '' + std.extVar('count')}), map(list[0], {})]`,
    'jsonnet/one.jsonnet': `(import '../vendor/map.libsonnet')('one', {note: importstr 'note.txt'})`,
    'jsonnet/note.txt': 'é\n',
    'jsonnet/plain.yaml': map('plain'),
    'vendor/map.libsonnet': `function(name, data) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}, data: data}`,
    'base/kustomization.yaml': 'resources: [all.yaml]\n',
    'base/all.yaml': workloads.join('---\n'),
    'overlay/kustomization.yaml': yaml({
      resources: ['../base'],
      namePrefix: 'own-',
      commonAnnotations: { own: 'yes' },
      images: ['web', 'job'].map((name) => ({
        name: `reg.test/${name}`,
        newName: `own.test/${name}`,
        newTag: 'v2',
      })),
      replicas: [{ name: 'web', count: 5 }],
      configMapGenerator: [{ name: 'settings', literals: ['a=b'] }],
    }),
    'component/kustomization.yaml': yaml({ kind: 'Component', patches: [patch('job')] }),
    'tuned/kustomization.yaml': 'resources: [../base]\n',
    'tuned/.argocd-source.yaml': yaml({ kustomize: { images: ['reg.test/api:v5'], nameSuffix: '-all' } }),
    'tuned/.argocd-source-source-files.yaml': yaml({ kustomize: { nameSuffix: '-mine' } }),
    'tuned/.argocd-source-patch-file.yaml': yaml({
      kustomize: { replicas: [{ name: 'web', count: 0 }], patches: [patch('web')] },
    }),
    ...under('chart', chart()),
    'chart/.argocd-source-values-file.yaml': yaml({
      helm: { valuesObject: { tag: null, from: { replaced: 2 } } },
    }),
    'chart/one.yaml': from({ one: 'file', both: 'one' }),
    'chart/.argocd-source-helm-source-file.yaml': yaml({
      helm: { parameters: [{ name: 'tag', value: 'file' }] },
    }),
    'values/helm.yaml': from({ both: 'two' }),
    'values/root.yaml': from({ root: true }),
    ...under('near', chart({ name: 'near' })),
    ...under('umbrella', chart({ name: 'umbrella', metadata: { dependencies } })),
    'umbrella/values.yaml': yaml({ replicas: 0, old: { tag: 'v6' }, global: { shared: 1 } }),
    'umbrella/charts/near-by-1.0.0.tgz': await packChart('near-by', chart({ name: 'near-by' })),
    'last/map.yaml': map('several-sources-web'),
    'parents/plain/child.yaml': child('plain-child', { path: 'plain' }),
    'parents/kustomize/child.yaml': child('kustomize-child', { path: 'plain' }),
    'parents/kustomize/kustomization.yaml': yaml({
      resources: ['child.yaml'],
      patches: [
        { target: { kind: 'Application' }, patch: '- {op: replace, path: /spec/source/path, value: base}' },
      ],
    }),
    'parents/chart/Chart.yaml': chart()['Chart.yaml'],
    'parents/chart/templates/child.yaml': `{{- if .Values.tag }}\n${child('chart-child', {
      path: 'chart',
      helm: { valuesObject: { tag: '{{ .Values.tag }}' } },
    })}{{- end }}\n`,
  };
}
