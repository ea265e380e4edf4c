import { describe, expect, test } from 'vitest';
import {
  app,
  chart,
  cluster,
  edit,
  fluxApps,
  fluxKustomization,
  helmRelease,
  setValues,
  tag,
} from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { application, change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const withValues = (text) => ({
  ...chart(),
  ...app({ path: 'chart', helm: { valueFiles: ['prod.yaml'] } }),
  'chart/prod.yaml': text,
});
const reason = async (files, ...changes) => (await propose(makeRepo(files), changes)).verdict.reasons[0];

describe('anchors', () => {
  const VALUES = 'release: &shipped v1 # the one place\nimage:\n  tag: *shipped\n';
  const AT_ANCHOR = '-release: &shipped v1 # the one place\n+release: &shipped v6 # the one place';

  test('an anchored key keeps its aliases, and an image that only follows one is changed there', async () => {
    const repo = makeRepo(withValues(VALUES));
    expect(await edit(repo, setValues({ release: 'v6' }))).toBe(`chart/prod.yaml:\n${AT_ANCHOR}`);
    expect(await edit(repo, tag)).toBe(`chart/prod.yaml:\n${AT_ANCHOR}`);
  });

  test('an alias that must change alone is cut, and a note says so', async () => {
    const repo = makeRepo(withValues(`${VALUES}config:\n  version: *shipped\n`));
    for (const intent of [tag, setValues({ image: { tag: 'v6' } })]) {
      expect(await propose(repo, intent)).toMatchObject({
        lines: ['chart/prod.yaml:', '-  tag: *shipped', '+  tag: v6'],
        notes: [expect.stringContaining('no longer follows the anchor `&shipped`')],
      });
    }
  });

  test("an anchored map in a HelmRelease's values keeps its aliases", async () => {
    const values = '  values:\n    common: &common\n      tag: v1\n    image: *common\n';
    const files = { ...chart(), ...fluxApps(), 'apps/web.yaml': yaml(helmRelease()) + values };
    expect(await propose(makeRepo(files), setValues({ common: { tag: 'v6' } }))).toMatchObject({
      lines: ['apps/web.yaml:', '-      tag: v1', '+      tag: v6'],
      facts: { workloads: [{ images: [{ to: 'reg.test/web:v6' }] }] },
      notes: [],
    });
  });
});

test('of a key that values repeat, the last is edited', async () => {
  const values = 'image: {tag: v0}\nreplicaCount: 4\nimage: {tag: v1}\nreplicaCount: 5\n';
  expect(await edit(withValues(values), tag)).toBe('chart/prod.yaml:\n-image: {tag: v1}\n+image: {tag: v6}');
  const inline = { ...chart(), ...app({ path: 'chart', helm: { values } }) };
  expect((await edit(inline, tag)).replace(/ +/g, ' ')).toBe(
    'argocd/web.yaml:\n- image: {tag: v1}\n+ image: {tag: v6}',
  );
});

describe('replacements', () => {
  const REPLACEMENT = {
    source: { kind: 'ConfigMap', name: 'build', fieldPath: 'data.VERSION' },
    targets: [
      {
        select: { kind: 'Deployment' },
        fieldPaths: ['spec.template.spec.containers.[name=app].image'],
        options: { delimiter: ':', index: 1 },
      },
    ],
  };

  test('a source that is not deployed is edited', async () => {
    const build = object('ConfigMap', 'build', { data: { VERSION: 'v5' } });
    Object.assign(build.metadata, { annotations: { 'config.kubernetes.io/local-config': 'true' } });
    const files = {
      'shop/kustomization.yaml': 'resources: [web.yaml, build.yaml]\nreplacements: [{path: copy.yaml}]\n',
      'shop/web.yaml': deployment('web'),
      'shop/build.yaml': yaml(build),
      'shop/copy.yaml': yaml([REPLACEMENT]),
    };
    expect(await edit(files, tag)).toBe('shop/build.yaml:\n-  VERSION: v5\n+  VERSION: v6');
  });

  test('a source that is deployed must be asked for, and the remedy says how', async () => {
    const files = {
      'shop/kustomization.yaml': yaml({
        namespace: 'shop',
        resources: ['web.yaml'],
        configMapGenerator: [{ name: 'build', literals: ['VERSION=v5'] }],
        replacements: [REPLACEMENT],
      }),
      'shop/web.yaml': deployment('web'),
    };
    expect((await reason(files, tag)).remedy).toContain(
      '`k8s.set_config` of `VERSION` for ConfigMap `shop/build`',
    );
    expect(await edit(files, tag, change('set_config', 'build', { data: { VERSION: 'v6' } }))).toBe(
      'shop/kustomization.yaml:\n-      - VERSION=v5\n+      - VERSION=v6',
    );
  });
});

test('the remedy for a shared image names the action that the other workload takes', async () => {
  const pod = { containers: [{ name: 'job', image: 'reg.test/web' }] };
  const spec = { jobTemplate: { spec: { template: { spec: pod } } } };
  const files = {
    'shop/kustomization.yaml': 'resources: [all.yaml]\nimages: [{name: reg.test/web, newTag: v1}]\n',
    'shop/all.yaml': yaml(workload('web'), object('CronJob', 'report', { spec }, 'shop', 'batch/v1')),
  };
  expect((await reason(files, tag)).remedy).toContain('`k8s.set_image` for CronJob `shop/report`');
});

describe('text is escaped for the layer that it lands in', () => {
  test("Flux's variables", async () => {
    const files = {
      'apps/web.yaml': deployment('web'),
      ...cluster(fluxKustomization('apps', { postBuild: { substitute: { HOME: 'x' } } })),
    };
    expect(await edit(files, change('set_env', 'web', { env: { DIR: '${HOME}/a' } }))).toContain(
      '$${HOME}/a',
    );
  });

  test("Argo CD's parameters", async () => {
    const helm = { parameters: [{ name: 'config.mode', value: 'a' }] };
    const files = { ...chart(), ...app({ path: 'chart', helm }) };
    const mode = change('set_config', 'settings', { data: { mode: 'a,$HOME' } });
    expect(await edit(files, mode)).toContain('a,$$HOME');
  });

  test("an ApplicationSet's template", async () => {
    const template = application('{{ .name }}', {
      path: 'chart',
      helm: { valuesObject: { config: { mode: 'a' } } },
    });
    const spec = {
      goTemplate: true,
      generators: [{ list: { elements: [{ name: 'web' }] } }],
      template: { metadata: { name: '{{ .name }}' }, spec: (template as any).spec },
    };
    const set = object('ApplicationSet', 'all', { spec }, 'argocd', 'argoproj.io/v1alpha1');
    const files = { ...chart(), 'argocd/set.yaml': yaml(set) };
    expect(await edit(files, setValues({ config: { mode: 'x {{ .name }}' } }))).toContain(
      'x {{`{{`}} .name }}',
    );
  });
});

describe("a root chart that writes its Applications' values", () => {
  const child = application('{{ .name }}', { path: 'chart', helm: { values: 'VALUES' } }, {});
  const template = yaml({ ...child, metadata: { ...child.metadata, annotations: { tag: 'TAG' } } })
    .replace('TAG', '{{ $tag }}')
    .replace('namespace: argocd', 'namespace: gitops')
    .replace('namespace: shop', 'namespace: {{ .namespace }}')
    .replace(
      'VALUES',
      '|\n        image:\n          repository: reg.test/app\n          tag: {{ $tag }}\n{{ toYaml .helmValues | indent 8 }}',
    );
  const fleet = (...apps) => ({
    ...chart(),
    'argocd/root.yaml': yaml(application('root', { path: 'root' })),
    'root/Chart.yaml': 'apiVersion: v2\nname: root\nversion: 1.0.0\n',
    'root/values.yaml': yaml({ stage: 'prod', apps }),
    'root/tags/dev/web': 'tag: v1\n',
    'root/tags/prod/web': 'tag: v1\nautomatic: true\n',
    'root/templates/apps.yaml': `{{ range .Values.apps }}
{{ $tag := (printf "tags/%s/web" $.Values.stage | $.Files.Get | fromYaml).tag }}
---
${template}{{ end }}`,
  });
  const [web, draft] = [
    { name: 'web', namespace: 'shop', helmValues: { resources: {} } },
    { name: 'draft', namespace: 'draft', helmValues: { replicaCount: 2 } },
  ];

  test('a tag is changed in the file that the chart reads', async () => {
    expect(await edit(fleet(web), tag)).toBe('root/tags/prod/web:\n-tag: v1\n+tag: v6');
  });

  test("a new key goes into the Application's own entry", async () => {
    const scale = change('scale', 'web', { replicas: 3 });
    expect(await edit(fleet(web, draft), scale)).toBe('root/values.yaml:\n+      replicaCount: 3');
  });

  test('where two share the file, the remedy names the key and both, and works', async () => {
    const { remedy } = await reason(fleet(web, draft), tag);
    expect(remedy).toContain('`image.tag`, in one intent for each of the targets `draft` and `web`');
    const both = ['draft', 'web'].map((target) => setValues({ image: { tag: 'v6' } }, { target }));
    expect(await edit(fleet(web, draft), ...both)).toBe('root/tags/prod/web:\n-tag: v1\n+tag: v6');
  });
});
