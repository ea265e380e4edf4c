import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { packChart } from '../../lab/chart-registry.ts';
import { repositoryOfFile } from '../../src/remote/address.ts';
import { remoteBaseOf } from '../../src/remote/kustomize-address.ts';
import { attempt } from '../../src/util/errors.ts';
import { baseOf } from '../support/engine.ts';
import { startGitHost, withDownloads } from '../support/git-host.ts';
import { chart, configMap, rendered } from '../support/layouts.ts';
import { yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

withDownloads();

const LOGIN = { username: 'reader', password: 'open-sesame' };
const FILES = { 'kustomization.yaml': 'resources: [map.yaml]\n', 'map.yaml': yaml(configMap('one')) };

/** The downloads that are open to a change whose base names these addresses. */
async function remotesNaming(urls, config = {}) {
  const repo = makeRepo({
    'sources.yaml': yaml(urls.map((url) => ({ url }))),
    '.github/proviso.yml': yaml(config),
  });
  return (await baseOf(repo)).layout.remotes();
}

/** Each puts something under `team/NAME` on a host, and gives the way to fetch it from there or from another host. */
const KINDS = {
  async repository(host, name) {
    host.repository(`team/${name}`, FILES);
    return (remotes, { url } = host) => remotes.tree({ url: `${url}/team/${name}`, revision: 'v1' });
  },
  async file(host, name) {
    host.file(`/team/${name}/map.yaml`, FILES['map.yaml']);
    return (remotes, { url } = host) => remotes.file(`${url}/team/${name}/map.yaml`);
  },
  async chart(host, name) {
    host.file(
      `/team/${name}/index.yaml`,
      yaml({ entries: { web: [{ version: '1.0.0', urls: ['web.tgz'] }] } }),
    );
    host.file(`/team/${name}/web.tgz`, await packChart('web', chart()));
    return (remotes, { url } = host) =>
      remotes.chart({ url: `${url}/team/${name}`, name: 'web', version: '1.0.0' });
  },
};

describe.each(Object.entries(KINDS))('a %s', (_kind, publish) => {
  test('is not asked for at a host that the base neither uses nor lists', async () => {
    const host = await startGitHost();
    const fetch = await publish(host, 'web');
    await expect(fetch(await remotesNaming([]))).rejects.toThrow(
      `is at \`${host.host}\`, which the base does not use`,
    );
    expect(host.requests).toEqual([]);
    await expect(fetch(await remotesNaming([], { chartHosts: [host.host] }))).resolves.toBeDefined();
  });

  test('is redirected only to a host that is allowed, and without its credentials', async () => {
    const [old, next] = [await startGitHost(), await startGitHost()];
    const fetch = await publish(next, 'web');
    old.redirect('/', `${next.url}/`);
    vi.stubEnv('PROVISO_CHART_CREDENTIALS', JSON.stringify({ [old.host]: LOGIN }));
    const named = [`${old.url}/team/web`];
    await expect(fetch(await remotesNaming(named), old)).rejects.toThrow(`leads on to \`${next.host}\``);
    expect(next.requests).toEqual([]);
    await fetch(await remotesNaming(named, { chartHosts: [next.host] }), old);
    expect(old.requests.some(({ authorization }) => authorization)).toBe(true);
    expect(next.requests.filter(({ authorization }) => authorization)).toEqual([]);
  });

  test('gets credentials only where the base names it or lists it, whatever the cache holds', async () => {
    const host = await startGitHost({ login: LOGIN });
    const [known, secret] = [await publish(host, 'web'), await publish(host, 'secret')];
    vi.stubEnv('PROVISO_CHART_CREDENTIALS', JSON.stringify({ [host.host]: LOGIN }));
    await secret(
      await remotesNaming([], { chartHosts: [host.host], repositories: [`${host.host}/team/sec*`] }),
    );
    const remotes = await remotesNaming([`${host.url}/team/web`], { chartHosts: [host.host] });
    await known(remotes);
    host.requests.length = 0;
    await expect(secret(remotes)).rejects.toThrow('credentials go only to a repository that the base names');
    expect(host.requests.filter(({ authorization }) => authorization)).toEqual([]);
  });

  test('is given up at a host that hangs', async () => {
    const host = await startGitHost();
    const [fetch, remotes] = [await publish(host, 'web'), await remotesNaming([host.url])];
    host.hang();
    vi.stubEnv('PROVISO_RENDER_SECONDS', '1');
    await expect(fetch(remotes)).rejects.toMatchObject({
      code: 'chart-unavailable',
      message: expect.stringContaining('did not finish answering in 1 s'),
    });
  });

  test('comes from the cache alone while downloads are off', async () => {
    const host = await startGitHost();
    const [cached, other, remotes] = [
      await publish(host, 'web'),
      await publish(host, 'other'),
      await remotesNaming([host.url]),
    ];
    await cached(remotes);
    host.requests.length = 0;
    vi.stubEnv('PROVISO_FETCH_CHARTS', 'false');
    await cached(remotes);
    await expect(other(remotes)).rejects.toThrow('PROVISO_FETCH_CHARTS');
    expect(host.requests).toEqual([]);
  });
});

test.each([
  ['root/templates/app.yaml', '{{ include "app" (dict "chart" "web" "repoURL" "ADDRESS") }}', true],
  ['root/templates/_sources.tpl', 'repoURL: ADDRESS', true],
  ['root/values.yaml', 'web: { repository: web, chartRepoUrl: ADDRESS }', true],
  ['root/values.yaml', 'homepage: ADDRESS # repoURL: ADDRESS', false],
])('whether %s uses a host by `%s`: %s', async (path, line, isUsed) => {
  const host = await startGitHost();
  const fetch = await KINDS.chart(host, 'web');
  const repo = makeRepo({ [path]: line.replaceAll('ADDRESS', `${host.url}/team/web`) });
  await attempt(fetch((await baseOf(repo)).layout.remotes()));
  expect(host.requests.length > 0).toBe(isUsed);
});

test('a chart index cannot lead to a host that is not allowed', async () => {
  const [host, other] = [await startGitHost(), await startGitHost()];
  host.file(
    '/index.yaml',
    yaml({ entries: { web: [{ version: '1.0.0', urls: [`${other.url}/web.tgz`] }] } }),
  );
  const remotes = await remotesNaming([host.url]);
  await expect(remotes.chart({ url: host.url, name: 'web', version: '' })).rejects.toThrow('leads on to');
  expect(other.requests).toEqual([]);
});

test('a file past the limit is refused', async () => {
  const host = await startGitHost();
  const url = host.file('/big.yaml', new Uint8Array(17 * 1024 * 1024));
  await expect((await remotesNaming([host.url])).file(url)).rejects.toThrow('larger than 16 MiB');
});

test.each([
  ['https://raw.githubusercontent.com/acme/web/v1/deploy/all.yaml', 'raw.githubusercontent.com/acme/web'],
  ['https://github.com/acme/web/releases/download/v1/all.yaml', 'github.com/acme/web'],
  ['https://git.test/acme/team/web/-/raw/v1/all.yaml', 'git.test/acme/team/web'],
  ['https://git.test/api/v4/projects/7/all.yaml', 'git.test/api/v4/projects/7'],
  ['https://git.test/acme/web/raw/..%2F..%2Fsecret', 'git.test/acme/web/raw/..%2f..%2fsecret'],
])('the credentials for %s are those of %s', (url, repository) => {
  expect(repositoryOfFile(url)).toBe(repository);
});

test('a file whose address holds a token is not fetched, and the token is not shown', async () => {
  const host = await startGitHost();
  await expect(
    (await remotesNaming([host.url])).file(`${host.url}/a.yaml?private_token=open-sesame`),
  ).rejects.toThrow(/^(?!.*open-sesame).*holds a credential/);
});

test('a path cannot lead from a repository that is named to another', async () => {
  const host = await startGitHost();
  const remotes = await remotesNaming([`${host.url}/team/web`]);
  for (const path of ['team/secret/../web', 'team/secret/%2e%2e/web', 'team/web?x=/../secret'])
    await expect(remotes.tree({ url: `${host.url}/${path}`, revision: 'v1' })).rejects.toThrow(
      'its address must be',
    );
  expect(host.requests).toEqual([]);
});

test("the operator's `insteadOf` is honoured, and a login in it is a credential", async () => {
  const [written, mirror] = [await startGitHost(), await startGitHost({ login: LOGIN })];
  for (const name of ['web', 'secret']) mirror.repository(`team/${name}`, FILES);
  writeFileSync(
    join(process.env.HOME!, '.gitconfig'),
    `[url "http://${LOGIN.username}:${LOGIN.password}@${mirror.host}/"]\n\tinsteadOf = ${written.url}/\n`,
  );
  const remotes = await remotesNaming([`${written.url}/team/web.git`]);
  const fetch = (name, revision = 'v1') => remotes.tree({ url: `${written.url}/team/${name}.git`, revision });
  expect(await (await fetch('web')).snapshot.entry('map.yaml')).toBeDefined();
  await expect(fetch('secret')).rejects.toThrow('was not fetched');
  await expect(fetch('web', '1'.repeat(40))).rejects.toThrow(/^(?!.*open-sesame).*was not fetched/);
  expect(written.requests).toEqual([]);
});

test('a ref that has moved is found, and the next rendering follows it', async () => {
  const host = await startGitHost();
  const vendor = host.repository('team/web', FILES);
  const file = host.file('/team/files/two.yaml', yaml(configMap('two')));
  const repo = makeRepo({ 'app/kustomization.yaml': yaml({ resources: [`${vendor.url}?ref=v1`, file] }) });
  const { layout } = await baseOf(repo);
  const { refs } = await layout.render(await layout.mainUnit((await layout.targets())[0]));
  expect([refs.length, await layout.remotes().moved(refs, true)]).toEqual([2, []]);

  vendor.git('tag', '--force', 'v1', vendor.commit({ 'map.yaml': yaml(configMap('moved')) }));
  expect(await layout.remotes().moved(refs, true)).toMatchObject([{ kind: 'git', ref: 'v1' }]);
  host.file('/team/files/two.yaml', yaml(configMap('three')));
  expect(await layout.remotes().moved(refs, true)).toHaveLength(2);
  expect((await rendered(repo, 'app')).map(({ metadata }) => metadata.name)).toEqual(['moved', 'three']);
});

test.each([
  ['https://git.test/a/b//c/d?ref=v1', 'https://git.test/a/b', 'c/d', 'v1'],
  ['https://git.test/a/b/c/d?version=v1&timeout=9', 'https://git.test/a/b', 'c/d', 'v1'],
  ['git::https://git.test/a/b/c.git/d', 'https://git.test/a/b/c.git', 'd', 'HEAD'],
  ['github.com/a/b/c?ref=x/y', 'github.com/a/b', 'c', 'x/y'],
  ['git@git.test:a/b.git//c', 'git@git.test:a/b.git', 'c', 'HEAD'],
  ['ssh://git@git.test:22/a/b', 'ssh://git@git.test:22/a/b', '', 'HEAD'],
  ['https://git.test/o/p/_git/r/c', 'https://git.test/o/p/_git/r', 'c', 'HEAD'],
])('%s is read as Kustomize reads it', (reference, url, path, revision) => {
  expect(remoteBaseOf(reference)).toEqual({ url, path, revision });
});
