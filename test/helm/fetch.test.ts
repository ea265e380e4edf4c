import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create, WriteEntry } from 'tar';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { packChart, startChartRegistry } from '../../lab/chart-registry.ts';
import { unpackChart } from '../../src/helm/archive.ts';
import { credentialsFor } from '../../src/remote/credentials.ts';
import { cacheFileOf, fetchChart } from '../../src/helm/fetch.ts';
import { digestAt } from '../../src/helm/oci.ts';
import { hostOf } from '../../src/remote/address.ts';
import { permitAmong } from '../../src/remote/rules.ts';
import { tempDir } from '../support/repo.ts';

const PERMIT = permitAmong(['127.0.0.1:*', 'localhost:*'], '');
const LOGIN = { username: 'reader', password: 'open-sesame' };
const source = (version, name = 'web', more = {}) => ({
  'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
  'values.yaml': 'replicas: 2\n',
  ...more,
});
const failure = (cause) => ({ code: 'chart-unavailable', message: expect.stringMatching(cause) });
const skip = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
const logIn = (url, login) =>
  vi.stubEnv('PROVISO_CHART_CREDENTIALS', JSON.stringify({ [hostOf(url)]: login }));

async function afterRestart(chart) {
  vi.resetModules();
  return (await import('../../src/helm/fetch.ts')).fetchChart(chart, PERMIT);
}

async function serve(kind, options?) {
  const registry = await startChartRegistry(options);
  onTestFinished(registry.stop);
  for (const version of ['1.0.0', '1.1.0', '2.0.0+7']) await registry.publish(source(version));
  const chart = (version, name = 'web') => ({ url: registry[kind], name, version });
  return {
    ...registry,
    url: registry[kind],
    chart,
    fetch: (version, name?) => fetchChart(chart(version, name), PERMIT),
  };
}

beforeEach(() => {
  vi.stubEnv('XDG_CACHE_HOME', tempDir());
  vi.stubEnv('PROVISO_FETCH_CHARTS', undefined);
  vi.stubEnv('PROVISO_CHART_CREDENTIALS', undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

describe.each(['repositoryUrl', 'ociUrl'])('%s', (kind) => {
  test('an exact version, a range and the latest', async () => {
    const { fetch } = await serve(kind);
    const charts = await Promise.all(
      ['1.0.0', '1.x', '>=1.0.0 <1.1.0', '', '2.0.0+7'].map((each) => fetch(each)),
    );
    expect(charts.map(({ version }) => version)).toEqual(['1.0.0', '1.1.0', '1.0.0', '2.0.0+7', '2.0.0+7']);
    expect(Buffer.from(charts[0].files.get('values.yaml')!).toString()).toBe('replicas: 2\n');
    expect(charts[0].digest).toBe(charts[2].digest);
  });

  test('calls share one fetch, and a version is kept for good, on disk too', async () => {
    const { fetch, chart, requests } = await serve(kind);
    const [first, second] = await Promise.all([fetch('1.0.0'), fetch('1.0.0')]);
    expect(second).toBe(first);
    requests.length = 0;
    skip(86_400);
    expect(await fetch('1.0.0')).toBe(first);
    expect(await afterRestart(chart('1.0.0'))).toEqual(first);
    expect(requests).toEqual([]);
  });

  test('a range is resolved again after five minutes, and a failure after thirty seconds', async () => {
    const { fetch, publish } = await serve(kind);
    await fetch('^1');
    await expect(fetch('1.2.0')).rejects.toMatchObject(failure(/1\.2\.0/));
    await publish(source('1.2.0'));
    await expect(fetch('1.2.0')).rejects.toMatchObject(failure(/1\.2\.0/));
    skip(31);
    expect([(await fetch('1.2.0')).version, (await fetch('^1')).version]).toEqual(['1.2.0', '1.1.0']);
    skip(300);
    expect((await fetch('^1')).version).toBe('1.2.0');
  });

  test('with fetching off, only the cache answers', async () => {
    const { fetch, requests } = await serve(kind);
    await fetch('^1');
    requests.length = 0;
    vi.stubEnv('PROVISO_FETCH_CHARTS', 'false');
    skip(600);
    expect(await fetch('^1')).toEqual(await fetch('1.1.0'));
    await expect(fetch('1.0.0')).rejects.toMatchObject(failure(/PROVISO_FETCH_CHARTS/));
    expect(requests).toEqual([]);
  });

  test('credentials go to their own host alone, and into no error', async () => {
    const [own, other] = [
      await serve(kind, { credentials: LOGIN }),
      await serve(kind, { credentials: LOGIN }),
    ];
    logIn(own.url, LOGIN);
    expect((await own.fetch('1.0.0')).version).toBe('1.0.0');
    await expect(other.fetch('1.0.0')).rejects.toMatchObject(failure(/401|credential/));
    logIn(own.url, { ...LOGIN, password: 'mistyped' });
    await expect(own.fetch('1.1.0')).rejects.toMatchObject(failure(/^(?!.*mistyped).*401/));
    vi.stubEnv('PROVISO_CHART_CREDENTIALS', '{"host": mistyped');
    await expect(own.fetch('')).rejects.toMatchObject(failure(/^(?!.*mistyped).*must be JSON/));
  });
});

test('an OCI tag floats, and a digest does not', async () => {
  const { fetch, publish, url } = await serve('ociUrl', { credentials: LOGIN });
  logIn(url, LOGIN);
  expect((await fetch('latest')).version).toBe('2.0.0+7');
  const digest = await digestAt({ url, name: 'web', version: 'latest' }, PERMIT, AbortSignal.timeout(60_000));
  await publish(source('3.0.0'));
  skip(301);
  expect([(await fetch('latest')).version, (await fetch(digest)).version]).toEqual(['3.0.0', '2.0.0+7']);
  await expect(fetch('nightly')).rejects.toMatchObject(failure(/no tag `nightly`/));
});

test('packed subcharts are unpacked, at any depth and in two versions', async () => {
  const { fetch, publish } = await serve('repositoryUrl');
  const common = await packChart('common', source('1.0.0', 'common'));
  await publish(
    source('3.0.0', 'web', {
      'charts/db-1.0.0.tgz': await packChart('db', source('1.0.0', 'db', { 'charts/common.tgz': common })),
      'charts/db-2.0.0.tgz': await packChart('db', source('2.0.0', 'db')),
    }),
  );
  expect([...(await fetch('3.0.0')).files.keys()].filter((path) => !path.endsWith('values.yaml'))).toEqual([
    'Chart.yaml',
    'charts/db/Chart.yaml',
    'charts/db/charts/common/Chart.yaml',
    'charts/db-2.0.0.tgz.d/Chart.yaml',
  ]);
});

test('a damaged cache is repaired', async () => {
  const { fetch, chart } = await serve('repositoryUrl');
  const first = await fetch('1.0.0');
  const folder = dirname(cacheFileOf(chart('1.0.0'), PERMIT));
  for (const file of readdirSync(folder)) writeFileSync(join(folder, file), 'torn');
  expect(await afterRestart(chart('1.0.0'))).toEqual(first);
});

test('a bad reference is refused before any request', async () => {
  const { chart, requests, url } = await serve('repositoryUrl');
  const changes = [
    { name: '--help' },
    { name: '../web' },
    { version: '--devel' },
    { url: 'charts' },
    { url: url.replace('//', '//a:b@') },
  ];
  for (const change of changes) {
    await expect(fetchChart({ ...chart('1.0.0'), ...change }, PERMIT)).rejects.toMatchObject(
      failure(/not valid|must be/),
    );
  }
  expect(requests).toEqual([]);
});

test('an archive with a link, a path out or too much in it is refused', async () => {
  const link = new WriteEntry({ path: 'web/link', type: 'SymbolicLink', linkpath: 'values.yaml' });
  await expect(unpackChart(await buffer(create({ gzip: true }, [link])))).rejects.toThrow('link');
  const outside = new WriteEntry({ path: 'web/../../out' }, 'text');
  await expect(unpackChart(await buffer(create({ preservePaths: true }, [outside])))).rejects.toThrow(
    'leads out',
  );
  const large = await packChart('web', { large: new Uint8Array(65 * 1024 * 1024) });
  await expect(unpackChart(large)).rejects.toThrow('larger than 64 MiB');
});

test('a host has one spelling, and its credentials are not for plain HTTP', () => {
  expect(['oci://Reg.test:443/a', 'http://reg.test:81', 'text'].map(hostOf)).toEqual([
    'reg.test',
    'reg.test:81',
    '',
  ]);
  logIn('https://reg.test', LOGIN);
  expect(['https://reg.test/a', 'http://reg.test/a'].map(credentialsFor)).toEqual([LOGIN, undefined]);
});
