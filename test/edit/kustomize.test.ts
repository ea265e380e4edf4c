import { expect, test } from 'vitest';
import { overlay } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, deployment } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const [D1, D2] = ['1', '2'].map((digit) => `sha256:${digit.repeat(64)}`);
const STAGING = 'staging/kustomization.yaml';
const BASE = {
  'base/kustomization.yaml': 'resources: [web.yaml]\n',
  'base/web.yaml': deployment('web', { namespace: null, image: 'app:v0' }),
};
const PROD = { 'prod/kustomization.yaml': overlay('', 'prod') };
const edit = async (files, asked) => (await propose(makeRepo({ ...BASE, ...files }), asked)).lines;
const scale = (name = 'web') => change('scale', name, { replicas: 3 });

test('an `images` entry that renames the image stays one entry', async () => {
  const files = {
    [STAGING]: overlay('images:\n  - name: app\n    newName: reg.test/shop\n    newTag: v1   # pinned\n'),
  };
  expect(await edit(files, change('set_image', 'web', { image: 'reg.test/shop:v2' }))).toEqual([
    `${STAGING}:`,
    '-    newTag: v1   # pinned',
    '+    newTag: v2   # pinned',
  ]);
  expect(await edit(files, change('set_image', 'web', { image: `reg.test/shop:v1@${D2}` }))).toEqual([
    `${STAGING}:`,
    `+    digest: ${D2}`,
  ]);
});

test('a digest in an entry goes with the tag that it belonged to', async () => {
  const files = { [STAGING]: overlay(`images:\n  - name: app\n    newTag: v1\n    digest: ${D1}\n`) };
  expect(await edit(files, change('set_image', 'web', { image: 'app:v2' }))).toEqual([
    `${STAGING}:`,
    '-    newTag: v1',
    `-    digest: ${D1}`,
    '+    newTag: v2',
  ]);
  expect(await edit(files, change('set_image', 'web', { tag: 'v2' }))).toEqual([]);
});

test.each(['48213e7', '20270102', '1.10', '0123'])('the tag %s stays a string', async (tag) => {
  const lines = await edit(
    { [STAGING]: overlay('images:\n  - name: app\n    newTag: v1\n') },
    change('set_image', 'web', { tag }),
  );
  expect(lines.at(-1)).toBe(`+    newTag: "${tag}"`);
});

const PATCH = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  replicas: 4\n';
const inline = (text) =>
  `patches:\n  - target: {kind: Deployment}\n    patch: |-\n${text.replace(/^(?=.)/gm, '      ')}`;

test.each([
  [
    'a `replicas` entry',
    { [STAGING]: overlay('replicas:\n  - {name: web, count: 4}\n') },
    STAGING,
    '+  - {name: web, count: 3}',
  ],
  [
    'a patch file',
    { [STAGING]: overlay('patches: [{path: size.yaml}]\n'), 'staging/size.yaml': PATCH },
    'staging/size.yaml',
    '+  replicas: 3',
  ],
  ['an inline patch', { [STAGING]: overlay(inline(PATCH)) }, STAGING, '+        replicas: 3'],
  [
    'a JSON patch',
    { [STAGING]: overlay(inline('- op: replace\n  path: /spec/replicas\n  value: 4\n')) },
    STAGING,
    '+        value: 3',
  ],
  ['the resource that only this target uses', { [STAGING]: overlay() }, 'base/web.yaml', '+  replicas: 3'],
])('the count is set in %s', async (_name, files, file, line) => {
  expect(await edit(files, scale())).toEqual([`${file}:`, expect.any(String), line]);
});

test('a shared base is left alone, even where the other target would not notice', async () => {
  const prod = { 'prod/kustomization.yaml': overlay('replicas: [{name: web, count: 9}]\n', 'prod') };
  const files = { ...prod, [STAGING]: overlay('namePrefix: new-\n') };
  expect(await edit(files, scale('new-web'))).toEqual([
    `${STAGING}:`,
    '+replicas:',
    '+  - name: web',
    '+    count: 3',
  ]);
  expect(await edit(files, change('set_image', 'new-web', { tag: 'v2' }))).toEqual([
    `${STAGING}:`,
    '+images:',
    '+  - name: app',
    '+    newTag: v2',
  ]);
});

test('an entry that two workloads share is changed for both, or for neither', async () => {
  const repo = makeRepo({
    ...BASE,
    'staging/worker.yaml': deployment('worker', { image: 'app:v0' }),
    [STAGING]: overlay('  - worker.yaml\nimages:\n  - name: app\n    newTag: v1\n'),
  });
  const [web, worker] = ['web', 'worker'].map((name) => change('set_image', name, { tag: 'v2' }));
  expect((await propose(repo, web)).verdict.reasons).toMatchObject([
    { rule: 'unintended-effect', message: expect.stringContaining('`shop/worker`') },
  ]);
  expect((await propose(repo, [web, worker])).lines).toEqual([
    `${STAGING}:`,
    '-    newTag: v1',
    '+    newTag: v2',
  ]);
});

test('a value that a replacement decides cannot be edited', async () => {
  const replacement = `replacements:\n  - source: {kind: Deployment, fieldPath: spec.minReadySeconds}\n    targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]\n`;
  const repo = makeRepo({
    'shop/kustomization.yaml': `resources: [web.yaml]\n${replacement}`,
    'shop/web.yaml': deployment('web', { spec: { minReadySeconds: 4 } }),
  });
  expect(await propose(repo, scale())).toMatchObject({ rules: ['cannot-edit'], lines: [] });
});

test("a rollback undoes an overlay's tag, and keeps a later change to something else", async () => {
  const repo = makeRepo(
    { ...BASE, ...PROD, [STAGING]: overlay() },
    { [STAGING]: overlay('images:\n  - name: app\n    newTag: v2\n') },
    {
      [STAGING]: overlay('  - api.yaml\nimages:\n  - name: app\n    newTag: v2\n'),
      'staging/api.yaml': deployment('api'),
    },
  );
  expect((await propose(repo, change('rollout_undo', 'web'))).lines).toEqual([
    `${STAGING}:`,
    '-    newTag: v2',
    '+    newTag: v0',
  ]);
});

test("a rollback of a shared base's change is one patch in the overlay", async () => {
  const web = (env) => ({ 'base/web.yaml': deployment('web', { namespace: null, container: { env } }) });
  const repo = makeRepo(
    { ...BASE, ...PROD, [STAGING]: overlay(), ...web([{ name: 'A', value: 'on' }]) },
    web([
      { name: 'A', value: 'off' },
      { name: 'B', value: '1' },
    ]),
  );
  const { facts, head } = await propose(repo, change('rollout_undo', 'web'));
  expect(facts.files).toEqual([STAGING]);
  expect(facts.objects).toMatchObject([
    { target: 'staging', fields: [{ to: null }, { from: '"off"', to: '"on"' }] },
  ]);
  expect(repo.read(head, STAGING).match(/patch: \|/g)).toHaveLength(1);
});
