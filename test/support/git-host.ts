import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { makeRepo, tempDir } from './repo.ts';

/** Downloads are on, with an empty cache and none of this machine's Git configuration. */
export function withDownloads() {
  beforeEach(() => {
    vi.stubEnv('XDG_CACHE_HOME', tempDir());
    vi.stubEnv('HOME', tempDir());
    vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
    vi.stubEnv('PROVISO_FETCH_CHARTS', undefined);
    vi.stubEnv('PROVISO_CHART_CREDENTIALS', undefined);
  });
  afterEach(() => void vi.unstubAllEnvs());
}

/** A host on loopback with Git repositories, through Git's own HTTP backend, and files. */
export async function startGitHost({ login }: any = {}) {
  const repositories = new Map<string, string>();
  const files = new Map<string, string | Uint8Array>();
  const redirects = new Map<string, string>();
  const requests: { path: string; authorization: string | undefined }[] = [];
  const state = { hangs: false };

  const server = createServer((request, response) => {
    const { url: path = '', headers } = request;
    requests.push({ path, authorization: headers.authorization });
    if (state.hangs) return;
    const [from, to] = [...redirects].find(([prefix]) => path.startsWith(prefix)) ?? [];
    if (from) return void response.writeHead(301, { location: to + path.slice(from.length) }).end();
    if (login && headers.authorization !== `Basic ${btoa(`${login.username}:${login.password}`)}`)
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    if (files.has(path)) return void response.end(files.get(path));
    const [, name = '', endpoint, query = ''] =
      /^\/(.+?)(?:\.git)?(\/info\/refs|\/git-upload-pack)\??(.*)$/.exec(path) ?? [];
    if (!repositories.has(name)) return void response.writeHead(404).end();
    const backend = spawn('git', ['http-backend'], {
      env: {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: repositories.get(name),
        GIT_HTTP_EXPORT_ALL: '1',
        GIT_PROTOCOL: String(headers['git-protocol'] ?? ''),
        PATH_INFO: `/.git${endpoint}`,
        QUERY_STRING: query,
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: headers['content-type'],
      },
    });
    request.pipe(backend.stdin.on('error', () => undefined));
    void buffer(backend.stdout).then((output) => {
      const end = output.indexOf('\r\n\r\n');
      const type = /^Content-Type: (.*)/im.exec(output.toString('latin1', 0, end))?.[1] ?? 'text/plain';
      response.writeHead(200, { 'content-type': type }).end(output.subarray(end + 4));
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as any).port}`;
  const url = `http://${host}`;
  return {
    host,
    url,
    requests,
    hang: () => void (state.hangs = true),
    redirect: (from, to) => void redirects.set(from, to),
    file: (path, content) => (files.set(path, content), url + path),
    /** One commit for each set of files, tagged `v1`, `v2` and so on. */
    repository(name, ...versions) {
      const repo = makeRepo();
      for (const [index, version] of versions.entries())
        repo.git('tag', '-am', 'Release', `v${index + 1}`, repo.commit(version));
      repositories.set(name, repo.dir);
      return { ...repo, url: `${url}/${name}.git` };
    },
  };
}
