import { expect, test } from 'vitest';
import { chart, cluster, fluxKustomization, helmRelease } from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { change, deployment, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';
import * as fc from 'fast-check';
import { parse } from 'yaml';

const TRICKY = [
  'on',
  'no',
  'y',
  'N',
  '1_000',
  '0b11',
  '0123',
  '1.10',
  '48213e7',
  'null',
  '',
  ' a ',
  'a: b',
  'a #b',
  "it's",
  'a,b',
  'é 😀',
  'a\nb\n',
];
const text = fc.oneof(fc.constantFrom(...TRICKY), fc.stringMatching(/^[ -#%-~]{1,12}$/));
const env = [{ name: 'A', value: 'start' }];
const WEB = deployment('web', { container: { env } });
const envIn = (manifest) => manifest.spec.template.spec.containers[0].env;
const saved = (file) => `\uFEFF# 店\n${file}`.replaceAll('\n', '\r\n');
const release = helmRelease({ values: { extraEnv: env } });

test.each<[string, object, string, (value: any) => unknown]>([
  ['a plain file', { 'shop/web.yaml': saved(WEB) }, 'shop/web.yaml', envIn],
  [
    'an inline patch',
    {
      'shop/web.yaml': deployment('web'),
      'shop/kustomization.yaml': yaml({ resources: ['web.yaml'], patches: [{ patch: WEB }] }),
    },
    'shop/kustomization.yaml',
    ({ patches }) => envIn(parse(patches[0].patch, { version: '1.1' })),
  ],
  [
    'a HelmRelease',
    {
      ...chart(),
      ...cluster(fluxKustomization('apps')),
      'apps/web.yaml': yaml(release),
    },
    'apps/web.yaml',
    ({ spec }) => spec.values.extraEnv,
  ],
])(
  'in %s a value reads back as set, and setting it back restores the file',
  async (_name, files, path, read) => {
    const repo = makeRepo(files);
    const start = repo.git('rev-parse', 'HEAD');
    const set = async (value) => {
      const { head } = await propose(repo, change('set_env', 'web', { env: { A: value } }));
      repo.git('update-ref', 'HEAD', head);
      return repo.read(head, path);
    };
    const property = fc.asyncProperty(text, async (value) => {
      repo.git('update-ref', 'HEAD', start);
      expect(read(parse(await set(value), { version: '1.1' }))).toEqual([{ name: 'A', value }]);
      // Quotes that a value needed stay, as they would if a person made the edit.
      expect((await set('start')).replace(/"start"|'start'|\|-\s+start/, 'start')).toBe(files[path]);
    });
    await fc.assert(property, { seed: 3, numRuns: 12 });
  },
);

test('a count and a tag that are set and set back leave every byte as it was', async () => {
  const repo = makeRepo({ 'shop/web.yaml': saved(WEB) });
  const tree = repo.git('rev-parse', 'HEAD^{tree}');
  const set = async (replicas, tag) =>
    repo.git(
      'update-ref',
      'HEAD',
      (await propose(repo, [change('scale', 'web', { replicas }), change('set_image', 'web', { tag })])).head,
    );
  const property = fc.asyncProperty(
    fc.integer({ min: 3, max: 999 }),
    fc.stringMatching(/^\w[\w.-]{0,12}\w$/),
    async (replicas, tag) => {
      await set(replicas, tag);
      expect(parse(repo.read('HEAD', 'shop/web.yaml')).spec).toMatchObject({
        replicas,
        template: { spec: { containers: [{ image: `reg.test/web:${tag}` }] } },
      });
      await set(2, 'v1');
      expect(repo.git('rev-parse', 'HEAD^{tree}')).toBe(tree);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 10 });
});
