import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startChartRegistry } from '../../lab/chart-registry.ts';
import { check } from '../support/engine.ts';
import { yaml } from '../support/manifests.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { chart, fluxSource, helmRelease, kustomization } from '../support/layouts.ts';

beforeEach(() => {
  vi.stubEnv('XDG_CACHE_HOME', tempDir());
  vi.stubEnv('PROVISO_FETCH_CHARTS', undefined);
});
afterEach(() => vi.unstubAllEnvs());

async function serve(tag) {
  const registry = await startChartRegistry();
  onTestFinished(registry.stop);
  await registry.publish(chart({ files: { 'values.yaml': yaml({ replicas: 2, tag }) } }));
  return registry;
}
const source = ({ repositoryUrl: url }) => ({
  'sources/charts.yaml': yaml(fluxSource('HelmRepository', 'charts', { url }, 'shop')),
});
const release = (version, values = {}) => ({
  'app/web.yaml': yaml(
    helmRelease('web', {
      chart: { spec: { chart: 'web', version, sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
      values,
    }),
  ),
});
const repoUsing = (registry, more = {}) =>
  makeRepo({
    'sync.yaml': yaml(kustomization('app', 'app'), kustomization('sources', 'sources')),
    ...source(registry),
    ...release('1.0.0'),
    ...more,
  });

const unknownPods = (cause) => ({
  facts: {
    affectedPods: null,
    unknown: expect.arrayContaining([
      {
        subject: 'HelmRelease `shop/web` of target `app`',
        code: 'not-fetched',
        reason: expect.stringMatching(new RegExp(`pods are unknown.*${cause}`)),
      },
    ]),
  },
  verdict: { decision: 'needs-approval' },
});

test("a HelmRepository reaches another target's release, at a host that the configuration lists", async () => {
  const [old, next] = [await serve('v1'), await serve('v2')];
  const repo = repoUsing(old, {
    '.github/proviso.yml': yaml({ chartHosts: [new URL(next.repositoryUrl).host] }),
  });
  expect((await check(repo, source(next))).facts.workloads).toMatchObject([
    { name: 'web-web', pods: { replaced: 2 } },
  ]);
});

test('a host that the base does not use gets no request, even if the change lists it', async () => {
  const [old, next] = [await serve('v1'), await serve('v2')];
  const files = { ...source(next), '.github/proviso.yml': 'chartHosts: ["*"]\n' };
  expect(await check(repoUsing(old), files)).toMatchObject(unknownPods('the base does not use'));
  expect(next.requests).toEqual([]);
});

test('a version that the repository lacks leaves the pods unknown', async () => {
  expect(await check(repoUsing(await serve('v1')), release('9.0.0'))).toMatchObject(unknownPods('9.0.0'));
});

test('with fetching off, the pods are unknown and no request is sent', async () => {
  vi.stubEnv('PROVISO_FETCH_CHARTS', 'false');
  const registry = await serve('v1');
  expect(await check(repoUsing(registry), release('1.0.0', { replicas: 3 }))).toMatchObject(
    unknownPods('PROVISO_FETCH_CHARTS'),
  );
  expect(registry.requests).toEqual([]);
});
