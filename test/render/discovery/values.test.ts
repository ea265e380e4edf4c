import { expect, test } from 'vitest';
import { packChart } from '../../../lab/chart-registry.ts';
import { PLACEHOLDER } from '../../../src/kube/release.ts';
import {
  chart,
  chartInGit,
  configMap,
  helmRelease,
  kustomization,
  rendered,
  under,
} from '../../support/layouts.ts';
import { check } from '../../support/engine.ts';
import { application, object, yaml } from '../../support/manifests.ts';
import { makeRepo } from '../../support/repo.ts';

const CANARY = 'canary-8d41c7';
const ENCODED = btoa(CANARY);
const leaks = (value) => [CANARY, ENCODED].filter((form) => JSON.stringify(value).includes(form));
const template = (kind, field, value) =>
  `apiVersion: v1\nkind: ${kind}\nmetadata: {name: made}\n${field}:\n  value: ${value}\n`;

test.each([
  ['a random word', '{{ printf "%s:%s" .Values.tag (randAlphaNum 20) }}'],
  ['the time', '{{ printf "%s at %s" .Values.tag now | quote }}'],
  ['a certificate', '{{ printf "%s\\n%s" .Values.tag (genPrivateKey "ecdsa") | quote }}'],
  ['a template among its values', '{{ .Values.tag }}-{{ tpl .Values.id . }}', 'id: "{{ randAlpha 20 }}"\n'],
])(
  'a chart with %s shows no false change, and still a real one beside it',
  async (_name, value, more = '') => {
    const files = {
      'templates/made.yaml': template('ConfigMap', 'data', value),
      'values.yaml': `tag: v1\n${more}`,
    };
    const repo = makeRepo(under('chart', { 'Chart.yaml': chart()['Chart.yaml'], ...files }));
    expect((await check(repo, { 'chart/values.yaml': `# note\ntag: v1\n${more}` })).facts.objects).toEqual(
      [],
    );
    expect((await check(repo, { 'chart/values.yaml': `tag: v2\n${more}` })).facts.objects).toMatchObject([
      { name: 'made' },
    ]);
  },
);

test('a random value in a packed subchart is no change', async () => {
  const files = { 'templates/made.yaml': template('Secret', 'data', '{{ randAlphaNum 20 | b64enc }}') };
  const packed = await packChart('db', chart({ name: 'db', files }));
  const repo = makeRepo(under('chart', chart({ files: { 'charts/db-1.0.0.tgz': packed } })));
  expect((await check(repo, { 'chart/README.md': 'Hello' })).facts).toMatchObject({
    objects: [],
    unavailable: [],
  });
});

const secret = (name, namespace, stringData) => object('Secret', name, { stringData }, namespace);

test('what Flux takes from a Secret is a placeholder', async () => {
  const release = (valuesFrom) => yaml(helmRelease('web', { ...chartInGit('chart'), valuesFrom }));
  const repo = makeRepo({
    ...under('chart', chart()),
    'sync.yaml': yaml(
      kustomization('app', 'app', { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'variables' }] } }),
      secret('variables', 'flux-system', { TOKEN: CANARY }),
      secret('values', 'shop', { tag: CANARY, 'values.yaml': `tag: ${CANARY}` }),
    ),
    'app/map.yaml': yaml(configMap('map', { value: '${TOKEN}' }, 'shop')),
    'app/release.yaml': release([{ kind: 'Secret', name: 'values', valuesKey: 'tag', targetPath: 'tag' }]),
  });
  for (const objects of [await rendered(repo, 'app'), await rendered(repo, 'app', { release: 'shop/web' })]) {
    expect(JSON.stringify(objects)).toContain(PLACEHOLDER);
    expect(leaks(objects)).toEqual([]);
  }
  const { report } = await check(repo, { 'app/release.yaml': release([{ kind: 'Secret', name: 'values' }]) });
  expect(report.facts.unknown).toContainEqual(
    expect.objectContaining({ reason: expect.stringContaining('Secret `values`') }),
  );
  expect(leaks(report)).toEqual([]);
});

const inChart = (value, files = {}, helm: object = { valuesObject: { db: { word: CANARY } } }) => ({
  ...under(
    'app',
    chart({ files: { 'templates/made.yaml': template('Secret', 'stringData', value), ...files } }),
  ),
  'app.yaml': yaml(application('app', { path: 'app', helm })),
});
const inFlux = (text, spec = {}) => ({
  'app/secret.yaml': text,
  'sync.yaml': yaml(kustomization('app', 'app', spec)),
});
const SCHEMA = { properties: { db: { properties: { word: { pattern: '^[0-9]+$' } } } } };

test.each([
  ['a chart that fails with the value', inChart('{{ fail .Values.db.word }}')],
  ['a chart that fails with its encoding', inChart('{{ fail (b64enc .Values.db.word) }}')],
  ['a parameter', inChart('{{ fail .Values.word }}', {}, { parameters: [{ name: 'word', value: CANARY }] })],
  ["a chart's default", inChart('{{ fail .Values.word }}', { 'values.yaml': `word: ${CANARY}` })],
  ['a schema', inChart('a', { 'values.schema.json': JSON.stringify(SCHEMA) })],
  ['output that is no YAML', inChart('*{{ .Values.db.word }}')],
  ['values that are no YAML', inChart('a', {}, { values: `word: [${CANARY}` })],
  ['a Secret that is no YAML', inFlux(template('Secret', 'stringData', `*${CANARY}`))],
  ['a Secret with no name', inFlux(yaml(secret(undefined, 'shop', { value: CANARY })))],
  [
    'a variable that is not closed',
    inFlux(template('Secret', 'stringData', `a\${${CANARY}`), { postBuild: { substitute: { a: 'b' } } }),
  ],
  [
    'a patch that is not valid',
    inFlux(template('Secret', 'stringData', 'a'), {
      patches: [{ target: { kind: 'Secret' }, patch: `[${CANARY}` }],
    }),
  ],
])('a canary reaches no error text through %s', async (_name, files) => {
  const { report, rules } = await check(makeRepo({}), files);
  expect(rules).toContain('facts-unavailable');
  expect(leaks(report)).toEqual([]);
});
