import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { rendered, withJsonnet } from '../../support/layouts.ts';
import { check, propose } from '../../support/engine.ts';
import { application, change, deployment, object, workload, yaml } from '../../support/manifests.ts';
import { makeRepo, tempDir } from '../../support/repo.ts';

beforeEach(() => void withJsonnet());
afterEach(() => vi.unstubAllEnvs());

const app = (jsonnet = {}) => yaml(application('app', { path: 'app', directory: { jsonnet } }));

test('a library and a variable reach the target, and a file that nothing imports does not', async () => {
  const settings = (value) => app({ libs: ['vendor'], tlas: [{ name: 'replicas', value, code: true }] });
  const repo = makeRepo({
    'app.yaml': settings('2'),
    'app/main.jsonnet': `// import 'absent.libsonnet'\nfunction(replicas) (import /* why */ @'k/web.libsonnet') {spec+: {replicas: replicas}}`,
    'vendor/k/web.libsonnet': `import "../web\\u002ejson"`,
    'vendor/web.json': JSON.stringify(workload('web')),
  });
  const image = await check(repo, { 'vendor/web.json': JSON.stringify(workload('web', { image: 'v2' })) });
  expect(image.facts).toMatchObject({ workloads: [{ pods: { replaced: 2 } }], unknown: [] });
  const scale = await check(repo, { 'app.yaml': settings('3') });
  expect(scale.facts).toMatchObject({ workloads: [{ pods: { added: 1 } }], unknown: [] });
  expect((await check(repo, { 'vendor/other.libsonnet': '{}' })).facts.unknown).toHaveLength(1);
});

test.each<any>([
  ['an absolute path', { 'app/main.jsonnet': `importstr '/outside.txt'` }],
  ['an escaped path', { 'app/main.jsonnet': `importstr # note\n"\\u002foutside.txt"` }],
  ['a relative path', { 'app/main.jsonnet': `importbin '../../outside.txt'` }],
  ['a link', { 'app/main.jsonnet': `importstr 'link'`, 'app/link': { link: '../../outside.txt' } }],
  ['a library folder', { 'app/main.jsonnet': '[]', 'app.yaml': app({ libs: ['../outside'] }) }],
  [
    'code in a variable',
    {
      'app/main.jsonnet': '[]',
      'app.yaml': app({ extVars: [{ name: 'a', value: `import '../a'`, code: true }] }),
    },
  ],
])('%s cannot lead out of the repository', async (_name, files) => {
  await expect(rendered(makeRepo({ 'app.yaml': app(), ...files }), 'app')).rejects.toThrow(
    'leads out of the repository',
  );
});

test('an error is quoted, but beside a Secret only its place is', async () => {
  const failing = (kind) =>
    makeRepo({ 'app.yaml': app(), 'app/main.jsonnet': `{kind: '${kind}', a: error 'canary'}` });
  await expect(rendered(failing('ConfigMap'), 'app')).rejects.toThrow('canary');
  await expect(rendered(failing('Secret'), 'app')).rejects.toThrow(
    /^jsonnet failed: see `\S*app\/main.jsonnet:1`$/,
  );
});

test('without the program, that target alone is refused, and is named with the cause', async () => {
  const repo = makeRepo({
    'app.yaml': app(),
    'app/main.jsonnet': '[/* not rendered before */]',
    'web.yaml': yaml(application('web', { path: 'web' })),
    'web/web.yaml': deployment('web'),
  });
  const onlyGit = tempDir();
  symlinkSync(
    join(execFileSync('git', ['--exec-path'], { encoding: 'utf8' }).trim(), 'git'),
    join(onlyGit, 'git'),
  );
  vi.stubEnv('PATH', onlyGit);
  expect((await propose(repo, change('scale', 'web', { replicas: 3 }))).verdict.decision).toBe('allow');
  // An error would be tried again; a verdict is final.
  const reports = [
    await propose(repo, change('scale', 'api', { replicas: 3 })),
    await propose(repo, { action: 'k8s.create', target: 'app', manifest: object('ConfigMap', 'new') }),
  ];
  for (const { verdict } of reports)
    expect(verdict.reasons).toMatchObject([
      { rule: 'facts-unavailable', message: expect.stringMatching(/`app`.*`jsonnet` is not installed/) },
    ]);
  expect(await check(repo, { 'app/main.jsonnet': '[/* none */]' })).toMatchObject({
    facts: {
      unknown: [{ code: 'not-rendered', reason: expect.stringContaining('`jsonnet` is not installed') }],
    },
    verdict: { decision: 'needs-approval' },
  });
});
