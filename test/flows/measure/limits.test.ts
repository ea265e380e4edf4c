import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { measure } from '../../../src/flows/measure/measure.ts';
import { OFFLINE } from '../../../src/cluster/access.ts';
import { hclReader } from '../../../src/flows/terraform/parser.ts';
import { asPlan } from '../../../src/footprint/terraform/document.ts';
import { parseYaml } from '../../../src/yaml/parse.ts';
import { run } from '../../../src/process/run.ts';
import { defaultsOf } from '../../../src/render/helm/chart-content.ts';
import { baseOf, check } from '../../support/engine.ts';
import { makeRepo, tempDir } from '../../support/repo.ts';

const range = (length, make): any[] => Array.from({ length }, (_, index) => make(index));
const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, namespace: demo}\n`;
const CHART = {
  'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'shop/templates/map.yaml': configMap('shop'),
};
// Within what one file's aliases may copy.
const COPIER = `a: &a [${'1,'.repeat(999)}1]\nb: [${'*a,'.repeat(60)}*a]\n`;

async function refusalOf(base, files) {
  const { verdict } = await check(makeRepo(base), files);
  expect(verdict).toMatchObject({ decision: 'refuse', reasons: [{ rule: 'facts-unavailable' }] });
  return verdict.reasons[0].message;
}

test.each([
  ['prints without end', '{{ range until 999 }}{{ repeat 99999 "#" }}{{ end }}', 'printed more than 64 MiB'],
  ['asks for all memory at once', '{{ repeat 9000000000 "x" }}', 'needed more than 1 GiB of memory'],
  [
    'prints many small bombs',
    `{{ range until 600 }}\n---\n${COPIER}{{ end }}`.replace('a: &a', 'a: |\n  {{ repeat 2000 "x" }}\nc: &a'),
    'more than 5,000,000 tokens of YAML',
  ],
])('a chart that %s is refused', async (_, template, cause) => {
  expect(await refusalOf(CHART, { 'shop/templates/more.yaml': template })).toContain(cause);
});

test('links that multiply the ways to a file are refused', async () => {
  const links = range(7, (depth) =>
    range(9, (n) => [`d${depth}/l${n}`, { link: `../d${depth + 1}` }]),
  ).flat();
  const files = { ...Object.fromEntries(links), 'd7/file': 'x', 'shop/files': { link: '../d0' } };
  expect(await refusalOf(CHART, files)).toContain('it refers to more than 20,000 files');
});

test.each(['/outside.yaml', '../../outside.yaml'])('a new link to %s is refused', async (link) => {
  expect(await refusalOf({ 'app/a.yaml': configMap('a') }, { 'app/b.yaml': { link } })).toContain(
    'leads out of the repository',
  );
});

test('files that are each within the limit are counted together', async () => {
  const files = Object.fromEntries(range(90, (n) => [`app/${n}.yaml`, configMap(`m${n}`) + COPIER]));
  expect(await refusalOf({ 'app/a.yaml': configMap('a') }, files)).toContain(
    'its files hold more than 5,000,000 tokens of YAML',
  );
});

test('a document that stops the search for releases is a refusal and no fault', async () => {
  const files = { 'shop/templates/more.yaml': 'apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n' };
  expect(await refusalOf(CHART, files)).toContain('needs `metadata.name`');
});

test('a tree of a billion paths is refused before Git lists it', async () => {
  const repo = makeRepo({ 'app/a.yaml': configMap('a') });
  let entry = `100644 blob ${repo.git('rev-parse', 'HEAD:app/a.yaml')}`;
  for (let depth = 0; depth < 5; depth++) {
    const input = range(64, (n) => `${entry}\tp${n}\n`).join('');
    entry = `040000 tree ${execFileSync('git', ['mktree'], { cwd: repo.dir, input, encoding: 'utf8' }).trim()}`;
  }
  const base = await baseOf(repo);
  const head = await base.repository.writeCommit(base.commit, [], 'Grow\n', entry.slice(-40));
  expect(JSON.stringify(await measure(base, head, OFFLINE))).toContain('more than 50,000 files and folders');
});

test('a file that is too large does not disturb the reads around it', async () => {
  const { layout } = await baseOf(makeRepo({ a: 'first', b: Buffer.alloc(17 * 2 ** 20), c: 'last' }));
  const texts = (await layout.snapshot.list('')).map((entry) => layout.snapshot.text(entry).catch(String));
  expect(await Promise.all(texts)).toEqual(['first', 'Error: `b` is larger than 16 MiB', 'last']);
});

test('too many targets are refused', async () => {
  const elements = range(60, (n) => `{KEY: v${n}}`).join();
  const set = (name) => `---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: ${name}, namespace: argocd}
spec:
  generators:
    - matrix:
        generators: [${['a', 'b'].map((key) => `{list: {elements: [${elements.replaceAll('KEY', key)}]}}`).join()}]
  template:
    metadata: {name: '${name}-{{a}}-{{b}}'}
    spec: {source: {repoURL: 'https://example.com/a/b', path: app}, destination: {namespace: demo}}
`;
  const files = { 'sets.yaml': ['x', 'y', 'z'].map(set).join('') };
  expect(await refusalOf({ 'app/a.yaml': configMap('a') }, files)).toContain('more than 10,000 targets');
});

test.each([
  ['a long document', '\n'.repeat(1_000_001), 'a document has more than 1,000,000 tokens'],
  ['many documents', '---\n'.repeat(50_001), 'more than 50,000 documents'],
])('%s in one file', (_, text, cause) => {
  expect(() => parseYaml(`a: 1${text.replace(/^-/, '\n-')}`, 'a.yaml')).toThrow(cause);
});

test('aliases of aliases of subcharts are counted', () => {
  const dependencies = Buffer.from(`dependencies: [${range(9, (n) => `{name: s, alias: a${n}}`).join()}]`);
  const chart = new Map(range(9, (depth) => [`${'charts/s/'.repeat(depth)}Chart.yaml`, dependencies]));
  expect(() => defaultsOf(chart as any)).toThrow('more than 1,000 subcharts');
});

test('a deep plan and a long HCL file are refused', async () => {
  expect(() => asPlan(JSON.parse(`${'{"a":'.repeat(9999)}1${'}'.repeat(9999)}`))).toThrow('256 levels deep');
  const reader = await hclReader();
  await expect(reader.document('a.tf', '#'.repeat(2 ** 21 + 1))).rejects.toThrow('more than 2 MiB');
  await expect(reader.document('a.tf', `a = [${'1,'.repeat(150_000)}]`)).rejects.toThrow(
    'more than 300,000 words',
  );
});

test('the HCL files of a change are counted together', async () => {
  const files = Object.fromEntries(range(4, (n) => [`infra/${n}.tf`, `a = [${'1,'.repeat(140_000)}]`]));
  expect(await refusalOf({ 'app/a.yaml': configMap('a') }, files)).toContain(
    '1,000,000 words and signs of HCL',
  );
});

test.each([
  ['at its time limit', 'wait', /did not finish in 1 s/],
  ['when it exits', 'exit 3', /^3$/],
])('what a confined program started ends %s', async (_, end, outcome) => {
  const cwd = tempDir();
  const options = { cwd, env: process.env, timeoutSeconds: 1, mostMemoryBytes: 2 ** 28 };
  const running = run('sh', ['-c', `sleep 100 & echo $! > pid; ${end}`], options);
  expect(await running.then(({ status }) => `${status}`, String)).toMatch(outcome);
  const stat = `/proc/${readFileSync(join(cwd, 'pid'), 'utf8').trim()}/stat`;
  // Where nothing reaps orphans, a zombie is left.
  const state = () => readFile(stat, 'utf8').catch(() => 'gone');
  await expect.poll(state, { timeout: 30_000 }).toMatch(/ Z |^gone$/);
});

test('a confined program that is missing is named', async () => {
  await expect(run('absent', [], { cwd: tempDir(), env: {}, mostMemoryBytes: 2 ** 28 })).rejects.toThrow(
    '`absent` is not installed',
  );
});
