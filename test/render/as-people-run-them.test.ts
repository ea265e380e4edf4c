import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startChartRegistry } from '../../lab/chart-registry.ts';
import { placed } from '../../src/kube/namespacing.ts';
import { app, config, edit, setValues, setVersion } from '../support/edits.ts';
import { check } from '../support/engine.ts';
import { withDownloads } from '../support/git-host.ts';
import { chart, configMap, rendered, targetNames, under } from '../support/layouts.ts';
import { change, deployment, object, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

withDownloads();

const kustomized = (content, folder = 'app') => ({ [`${folder}/kustomization.yaml`]: yaml(content) });
const codes = ({ facts }) => [...new Set(facts.unknown.map(({ code }) => code))];
const moves = ({ facts }) => facts.workloads.map(({ name, images }) => `${name} ${images[0]?.to}`);
const web = (tag) => deployment('web', { image: `reg.test/web:${tag}` });

describe('helmCharts', () => {
  const FILES = {
    ...under('base/charts/web', chart({ files: { 'crds/map.yaml': yaml(configMap('crd')) } })),
    'base/values.yaml': yaml({
      tag: 'file',
      from: { file: 1, both: 'file', chart: null },
      list: [{ name: 'a' }],
    }),
    'base/more.yaml': yaml({ from: { more: 1 } }),
  };
  const valuesInline = { replicas: 5, tag: null, from: { both: 'inline' }, list: [{ name: 'b' }] };
  const entry = { name: 'web', releaseName: 'shop', valuesFile: 'values.yaml' };
  const generator = yaml({
    apiVersion: 'builtin',
    kind: 'HelmChartInflationGenerator',
    metadata: { name: 'web' },
    ...entry,
  });

  test.each<[string, any, any?]>([
    ['the defaults', { helmCharts: [{ name: 'web' }] }],
    [
      'files, CRDs and a namespace',
      {
        helmCharts: [{ ...entry, additionalValuesFiles: ['more.yaml'], includeCRDs: true, namespace: 'own' }],
      },
      { namespace: 'outer' },
    ],
    [
      "an overlay's namespace, prefix and image",
      { helmCharts: [entry] },
      { namespace: 'outer', namePrefix: 'a-', images: [{ name: 'reg.test/web', newTag: 'v9' }] },
    ],
    ['inline values over a file', { helmCharts: [{ ...entry, valuesInline }] }],
    ['inline values under a file', { helmCharts: [{ ...entry, valuesInline, valuesMerge: 'merge' }] }],
    [
      'inline values under the defaults',
      { helmCharts: [{ name: 'web', valuesInline, valuesMerge: 'merge' }] },
    ],
    [
      'inline values in place of a file',
      { helmCharts: [{ ...entry, valuesInline, valuesMerge: 'replace' }] },
    ],
    ['a generator', { generators: [generator] }],
  ])('renders %s as Kustomize does', async (_name, base, overlay = {}) => {
    const repo = makeRepo({
      ...FILES,
      ...kustomized(base, 'base'),
      ...kustomized({ resources: ['../base'], ...overlay }),
    });
    const output = execFileSync('kustomize', ['build', '--enable-helm', 'app'], {
      cwd: repo.dir,
      encoding: 'utf8',
    });
    const objects = parseAllDocuments(output).map((document) => placed(document.toJS(), true, null));
    expect(await rendered(repo, 'app')).toEqual(objects);
  });

  test('a chart that a kustomization inflates is no target of its own', async () => {
    const repo = makeRepo({
      ...under('app/charts/web', chart()),
      ...kustomized({ helmCharts: [{ name: 'web' }] }),
    });
    expect(await targetNames(repo)).toEqual(['app']);
  });

  test('a chart from a repository is fetched, and intents edit its values and its version', async () => {
    const registry = await startChartRegistry();
    onTestFinished(registry.stop);
    for (const version of ['1.0.0', '1.1.0'])
      await registry.publish(chart({ version, files: { 'templates/values.yaml': '' } }));
    const remote = {
      name: 'web',
      repo: registry.ociUrl,
      version: '1.0.0',
      releaseName: 'web',
      namespace: 'shop',
      valuesInline: { tag: 'v5' },
    };
    const repo = makeRepo({ ...app({ path: 'app' }), ...kustomized({ helmCharts: [remote] }) });
    const lines = async (intent) => (await edit(repo, intent)).replace(/ +/g, ' ');
    expect(await lines(change('set_image', 'web-web', { tag: 'v6' }))).toBe(
      'app/kustomization.yaml:\n- tag: v5\n+ tag: v6',
    );
    expect(await lines(setValues({ replicas: 3 }))).toBe('app/kustomization.yaml:\n+ replicas: 3');
    expect(await lines(setVersion('1.1.0'))).toBe(
      'app/kustomization.yaml:\n- version: 1.0.0\n+ version: 1.1.0',
    );

    const report = await check(repo, {
      'app/web.yaml': web('v1'),
      ...kustomized({ resources: ['web.yaml'], helmCharts: [{ ...remote, version: '9.0.0' }] }),
    });
    expect([report.facts.objects.map(({ action, name }) => `${action} ${name}`), codes(report)]).toEqual([
      ['create web'],
      ['not-fetched'],
    ]);
  });
});

describe("a file outside its kustomization's folder", () => {
  const FILES = {
    ...app({ path: 'app' }),
    ...kustomized({ resources: ['../shared/web.yaml'] }),
    'shared/web.yaml': web('v1'),
  };
  const LIFTED = '--enable-helm --load-restrictor LoadRestrictionsNone';
  const generator = { name: 'argocd-cm', envs: ['settings'], options: { disableNameSuffixHash: true } };

  test.each([
    ['argocd-cm', { 'install/cm.yaml': yaml(configMap('argocd-cm', { 'kustomize.buildOptions': LIFTED })) }],
    [
      "the chart's values",
      {
        'install/values.yaml': `configs:\n  cm:\n    kustomize.buildOptions: >-\n      ${LIFTED.replace(' ', '\n      ')}\n`,
      },
    ],
    [
      'a generator',
      {
        ...kustomized({ configMapGenerator: [generator] }, 'install'),
        'install/settings': `kustomize.buildOptions=${LIFTED}\n`,
      },
    ],
    ['the configuration', config({ argocd: { kustomizeBuildOptions: LIFTED } })],
  ])('is read where %s allows it', async (_name, files) => {
    expect(moves(await check(makeRepo({ ...FILES, ...files }), { 'shared/web.yaml': web('v2') }))).toEqual([
      'web reg.test/web:v2',
    ]);
  });

  test('is refused where the build options do not allow it, and unknown where Git does not have them', async () => {
    const strict = makeRepo({ ...FILES, ...config({ argocd: { kustomizeBuildOptions: '' } }) });
    expect((await check(strict, { 'shared/web.yaml': web('v2') })).verdict.decision).toBe('refuse');
    const unknown = await check(makeRepo(FILES), { 'shared/web.yaml': web('v2') });
    expect([unknown.verdict.decision, unknown.facts.unknown[0].reason]).toEqual([
      'needs-approval',
      expect.stringContaining('argocd.kustomizeBuildOptions'),
    ]);
  });
});

test('file names under `patches` are read as Kustomize 4 did, and ask only where a change brings them in', async () => {
  const patch = { 'app/patch.yaml': deployment('web', { replicas: 5 }) };
  const repo = makeRepo({ ...kustomized({ resources: ['web.yaml'] }), 'app/web.yaml': web('v1') });
  const first = await check(repo, {
    ...patch,
    ...kustomized({ resources: ['web.yaml'], patches: ['patch.yaml'] }),
  });
  expect(first.facts.unknown).toMatchObject([{ reason: expect.stringContaining('from version 5') }]);
  const next = await check(repo, { 'app/patch.yaml': deployment('web', { replicas: 6 }) });
  expect([next.facts.workloads[0].replicas, codes(next)]).toEqual([{ from: 5, to: 6 }, []]);
});

test('a fault far below the target is named, and not the way to it', async () => {
  const chain = ['app', 'a', 'b', 'c', 'd', 'e', 'f'];
  const layers = chain.map((folder, index) =>
    kustomized(chain[index + 1] ? { resources: [`../${chain[index + 1]}`] } : { mistyped: 1 }, folder),
  );
  await expect(rendered(makeRepo(Object.assign({}, ...layers)), 'app')).rejects.toThrow(
    /^kustomize build failed: couldn't make target for path 'f'.*mistyped/,
  );
});

test("a field's path stays in Kustomize's complaint, though its input holds a Secret", async () => {
  const repo = makeRepo({
    ...kustomized({ resources: ['all.yaml'], images: [{ name: 'web', newTag: 'v2' }] }),
    'app/all.yaml': yaml(
      object('Secret', 'db', {}),
      object('Widget', 'w', { spec: { volumes: ['emptyDir'] } }),
    ),
  });
  await expect(rendered(repo, 'app')).rejects.toThrow("'spec/volumes[]/image/reference' of object Widget");
});

const encrypted = (data, type = 'str') => `ENC[AES256_GCM,data:${data},iv:aXY=,tag:dGFn,type:${type}]`;
const SOPS = { sops: { mac: encrypted('bWFj'), version: '3.9.0' } };

describe('KSOPS', () => {
  const secret = (data, annotations?) => ({
    'app/login.enc.yaml': yaml({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login', annotations },
      stringData: { password: encrypted(data) },
      ...SOPS,
    }),
  });
  const repoWith = (files, settings: any = { files: ['login.enc.yaml'] }) =>
    makeRepo({
      ...app({ path: 'app' }),
      ...kustomized({ resources: ['web.yaml'], generators: ['ksops.yaml'], namespace: 'shop' }),
      'app/ksops.yaml': yaml({
        apiVersion: 'viaduct.ai/v1',
        kind: 'ksops',
        metadata: { name: 'login' },
        ...settings,
      }),
      'app/web.yaml': deployment('web', { container: { envFrom: [{ secretRef: { name: 'login' } }] } }),
      ...files,
    });

  test('leaves a change beside it whole, and a change to its file unknown', async () => {
    const repo = repoWith(secret('b2xk'));
    const beside = await check(repo, { 'app/web.yaml': web('v2') });
    expect([moves(beside), codes(beside)]).toEqual([['web reg.test/web:v2'], []]);
    const rotated = await check(repo, secret('bmV3'));
    expect([rotated.facts.objects.map(({ name }) => name), codes(rotated)]).toEqual([
      ['login'],
      expect.arrayContaining(['encrypted']),
    ]);
  });

  test('moves the pods that read a Secret whose name has a hash', async () => {
    const hashed = (data) => secret(data, { 'kustomize.config.k8s.io/needs-hash': 'true' });
    expect((await check(repoWith(hashed('b2xk')), hashed('bmV3'))).facts.workloads).toMatchObject([
      { name: 'web', pods: { replaced: 2 } },
    ]);
  });

  test('shows a Secret that is made from an encrypted file', async () => {
    const repo = repoWith(
      { 'app/login.env': `A=${encrypted('b2xk')}\n` },
      { secretFrom: [{ metadata: { name: 'login' }, envs: ['login.env'] }] },
    );
    const report = await check(repo, { 'app/login.env': `A=${encrypted('bmV3')}\n` });
    expect([report.facts.objects.map(({ name }) => name), codes(report)]).toEqual([
      ['login'],
      expect.arrayContaining(['encrypted']),
    ]);
  });

  test('is unknown for any change where a file hides even its kind', async () => {
    const repo = repoWith({
      'app/login.enc.yaml': yaml({
        apiVersion: encrypted('YQ=='),
        kind: encrypted('Yg=='),
        metadata: { name: encrypted('Yw==') },
        ...SOPS,
      }),
    });
    const report = await check(repo, { 'app/web.yaml': web('v2') });
    expect([moves(report), codes(report), report.facts.affectedPods]).toEqual([
      ['web reg.test/web:v2'],
      ['encrypted'],
      null,
    ]);
  });

  test('any other Kustomize plugin is unknown, and not run', async () => {
    const report = await check(repoWith({}, { apiVersion: 'example.test/v1', kind: 'Maker' }), {
      'app/web.yaml': web('v2'),
    });
    expect([report.verdict.decision, codes(report)]).toEqual(['needs-approval', ['plugin']]);
  });
});

describe('a secrets:// values file', () => {
  const values = (more) => ({ 'app/secrets.yaml': yaml({ ...more, ...SOPS }) });
  const repoWith = (files, prefix = 'secrets://') =>
    makeRepo({
      ...app({ path: 'app', helm: { valueFiles: ['own.yaml', `${prefix}secrets.yaml`] } }),
      ...under('app', chart()),
      'app/own.yaml': 'tag: v1\n',
      ...files,
    });

  test.each(['secrets://', 'secrets+age-import:///keys/key.txt?'])(
    '%s leaves the rest measured, and its own change unknown',
    async (prefix) => {
      const repo = repoWith(values({ password: encrypted('b2xk') }), prefix);
      const beside = await check(repo, { 'app/own.yaml': 'tag: v2\n' });
      expect([moves(beside), codes(beside)]).toEqual([['web-web reg.test/web:v2'], []]);
      const rotated = await check(repo, values({ password: encrypted('bmV3') }));
      expect([codes(rotated), rotated.facts.affectedPods]).toEqual([['encrypted'], null]);
    },
  );

  test('with an encrypted number leaves a doubt on any change', async () => {
    const { facts } = await check(repoWith(values({ replicas: encrypted('OQ==', 'int') })), {
      'app/own.yaml': 'tag: v2\n',
    });
    expect([facts.unknown, facts.affectedPods]).toMatchObject([
      [{ code: 'encrypted', reason: expect.stringContaining('`replicas`') }],
      null,
    ]);
  });
});

describe('an Argo CD plugin', () => {
  const shell = (script) => ({ command: ['sh', '-c'], args: [script] });
  const definition = (spec) =>
    yaml(object('ConfigManagementPlugin', 'maker', { spec }, null, 'argoproj.io/v1alpha1'));
  const BUILD = { generate: shell('kustomize build --enable-helm') };
  const repoWith = (files, plugin: any = { name: 'maker' }) =>
    makeRepo({
      ...app({ path: 'app', plugin }),
      ...kustomized({ resources: ['web.yaml'] }),
      'app/web.yaml': web('v1'),
      ...files,
    });

  test.each<[string, any, any?]>([
    [
      "the chart's values",
      { 'install/values.yaml': yaml({ configs: { cmp: { plugins: { maker: BUILD } } } }) },
    ],
    [
      'a ConfigMap',
      {
        'install/cm.yaml': yaml(
          configMap('cmp', { 'plugin.yaml': definition({ ...BUILD, version: 'v1.0' }) }),
        ),
      },
      { name: 'maker-v1.0' },
    ],
    [
      'argocd-cm',
      {
        'install/cm.yaml': yaml(
          configMap('argocd-cm', {
            configManagementPlugins: yaml([
              { name: 'maker', generate: { command: ['kustomize', 'build', '.'] } },
            ]),
          }),
        ),
      },
    ],
    [
      'its rule for discovery',
      { 'install/plugin.yaml': definition({ ...BUILD, discover: { fileName: './kustomization.yaml' } }) },
      {},
    ],
    ['the configuration', config({ argocd: { plugins: [{ name: 'maker', command: 'kustomize build .' }] } })],
  ])('that only runs Kustomize is rendered, by %s', async (_name, files, plugin) => {
    const report = await check(repoWith(files, plugin), { 'app/web.yaml': web('v2') });
    expect([moves(report), codes(report)]).toEqual([['web reg.test/web:v2'], []]);
  });

  test('that runs Kustomize on what Helm wrote is rendered, with its environment', async () => {
    const generate = shell(
      'helm template $ARGOCD_APP_NAME . -n "$ARGOCD_APP_NAMESPACE" $ARGOCD_ENV_ARGS --set replicas=4 > all.yaml && kustomize build',
    );
    const repo = repoWith(
      {
        'install/plugin.yaml': definition({ init: shell('helm dependency build'), generate }),
        ...under('app', chart()),
        ...kustomized({ resources: ['all.yaml'], namePrefix: 'a-' }),
        'app/prod.yaml': 'tag: v1\n',
      },
      { name: 'maker', env: [{ name: 'ARGS', value: '-f prod.yaml' }] },
    );
    const report = await check(repo, { 'app/prod.yaml': 'tag: v2\n' });
    expect([moves(report), report.facts.affectedPods]).toEqual([['a-web-web reg.test/web:v2'], 4]);
  });

  test('that is unknown is still reached by a base that it shares', async () => {
    const repo = repoWith({
      ...kustomized({ resources: ['../base'] }),
      ...kustomized({ resources: ['web.yaml'] }, 'base'),
      'base/web.yaml': web('v1'),
    });
    expect(codes(await check(repo, { 'base/web.yaml': web('v2') }))).toEqual(['plugin']);
  });

  test.each([
    'kustomize build | envsubst',
    'kustomize build $(cat folder)',
    'kustomize edit set image a=b && kustomize build',
    'kustomize build other',
    'kustomize build --helm-command ./helm.sh',
    'helm template . --post-renderer ./edit.sh',
    'helm template . && kustomize build',
    'kustomize build $UNSEEN',
  ])('that runs `%s` is unknown', async (command) => {
    const report = await check(repoWith(config({ argocd: { plugins: [{ name: 'maker', command }] } })), {
      'app/web.yaml': web('v2'),
    });
    expect([report.verdict.decision, moves(report), codes(report)]).toEqual([
      'needs-approval',
      [],
      ['plugin'],
    ]);
  });
});
