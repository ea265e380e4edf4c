import { beforeEach, expect, test, vi } from 'vitest';
import {
  chart,
  DEFAULTS,
  edit,
  fluxApps,
  fluxSource,
  helmRelease,
  setVersion,
  undo,
} from '../support/edits.ts';
import { propose } from '../support/engine.ts';
import { application, change, yaml } from '../support/manifests.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { startChartRegistry } from '../../lab/chart-registry.ts';

let registry;
beforeEach(async () => {
  vi.stubEnv('XDG_CACHE_HOME', tempDir());
  vi.stubEnv('PROVISO_FETCH_CHARTS', undefined);
  registry = await startChartRegistry();
  await registry.publish(chart(''));
  await registry.publish({ ...chart('', '1.1.0'), 'values.yaml': DEFAULTS.replace('v0', 'v1') });
  return async () => {
    vi.unstubAllEnvs();
    await registry.stop();
  };
});

const fromRepository = (version, values?) =>
  fluxApps(
    helmRelease({
      chart: { spec: { chart: 'web', version, sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
      values,
    }),
    fluxSource('HelmRepository', { url: registry.repositoryUrl }),
  );

test('a HelmRelease from a Helm repository', async () => {
  const repo = makeRepo(fromRepository('1.0.0'));
  expect(
    await edit(repo, change('scale', 'web', { replicas: 3 }), change('set_env', 'web', { env: { A: 'on' } })),
  ).toMatchInlineSnapshot(`
    "apps/web.yaml:
    +  values:
    +    replicaCount: 3
    +    extraEnv:
    +      - name: A
    +        value: "on""
  `);
  const { lines, facts } = await propose(repo, setVersion('1.1.0'));
  expect(lines).toEqual(['apps/web.yaml:', '-      version: 1.0.0', '+      version: 1.1.0']);
  expect(facts.workloads).toMatchObject([{ name: 'web', pods: { replaced: 2 } }]);
});

test('a `chartRef` to an OCI registry', async () => {
  const files = fluxApps(
    helmRelease({ chartRef: { kind: 'OCIRepository', name: 'charts' }, values: { image: { tag: 'v5' } } }),
    fluxSource('OCIRepository', { url: `${registry.ociUrl}/web`, ref: { tag: '1.0.0' } }),
  );
  expect(await edit(files, change('set_image', 'web', { tag: 'v6' }))).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -      tag: v5
    +      tag: v6"
  `);
});

test('an Application gets values of its own', async () => {
  const files = {
    'argocd/web.yaml': yaml(
      application('web', { repoURL: registry.repositoryUrl, chart: 'web', targetRevision: '1.0.0' }),
    ),
  };
  expect(await edit(files, change('set_resources', 'web', { limits: { cpu: 1 } }))).toMatchInlineSnapshot(`
    "argocd/web.yaml:
    +    helm:
    +      valuesObject:
    +        resources:
    +          limits:
    +            cpu: 1"
  `);
});

test("a rollback restores the chart's version", async () => {
  expect(await edit(makeRepo(fromRepository('1.0.0'), fromRepository('1.1.0')), undo)).toMatchInlineSnapshot(`
    "apps/web.yaml:
    -      version: 1.1.0
    +      version: 1.0.0"
  `);
});

test('a rollback says that the version floats', async () => {
  const [old, current] = ['v4', 'v5'].map((tag) => fromRepository('1.x', { image: { tag } }));
  const { lines, notes } = await propose(makeRepo(old, current), undo);
  expect(lines).toEqual(['apps/web.yaml:', '-      tag: v5', '+      tag: v4']);
  expect(notes).toContainEqual(expect.stringContaining('floats (`1.x`)'));
});
