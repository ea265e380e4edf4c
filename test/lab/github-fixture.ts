import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createNodeMiddleware, Probot, ProbotOctokit } from 'probot';
import { vi } from 'vitest';
import { startGitHub } from '../../lab/github/server.ts';

const WORKFLOW = `name: Proviso
run-name: proviso \${{ inputs.kind }} \${{inputs.job}}
on:
  workflow_dispatch:
    inputs:
      job: { required: true }
      kind: { type: choice, options: [check, plan], default: check }
`;

/** The stand-in with a first commit, a clone to push from, and a real Probot that receives its webhooks. */
export async function startFixture(options = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'proviso-github-'));
  const users = { reader: 'read', writer: 'write', admin: 'admin', 'renovate[bot]': 'write' } as const;
  const github = await startGitHub({
    dir,
    repository: 'acme/gitops',
    users,
    requiredCheck: 'proviso',
    ...options,
  });

  const probot = new Probot({
    appId: github.app.id,
    privateKey: github.app.privateKey,
    secret: github.app.webhookSecret,
    baseUrl: github.api,
    logLevel: 'fatal',
    request: {
      fetch: (url, init) =>
        url.startsWith(`${github.api}/`)
          ? fetch(url, init)
          : Promise.reject(new Error(`Not the stand-in: ${url}`)),
    },
    Octokit: ProbotOctokit.defaults({ throttle: { enabled: false }, retry: { enabled: false } }),
  });
  const events: any[] = [];
  const middleware = await createNodeMiddleware((app) => app.onAny((event) => void events.push(event)), {
    probot,
  });
  const receiver = createServer((request, response) => void middleware(request, response)).listen(
    0,
    '127.0.0.1',
  );
  await once(receiver, 'listening');
  github.setWebhookUrl(`http://127.0.0.1:${(receiver.address() as any).port}/api/github/webhooks`);

  const asApp = await probot.auth();
  const installation = await asApp.rest.apps.getRepoInstallation({ owner: 'acme', repo: 'gitops' });
  const octokit = await probot.auth(installation.data.id);
  // Not `octokit.auth()`, which ignores Probot's `baseUrl` and would ask the real GitHub.
  const grant = await asApp.rest.apps.createInstallationAccessToken({
    installation_id: installation.data.id,
  });
  const tokens: Record<string, string> = { ...github.userTokens, app: grant.data.token };

  const clone = join(dir, 'clone');
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = async (...args) =>
    (await promisify(execFile)('git', [...identity, ...args], { cwd: clone, env })).stdout.trim();
  const urlWith = (secret) => github.publicCloneUrl.replace('://', `://x-access-token:${secret}@`);

  async function commit(files: Record<string, string | null>) {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(clone, path)), { recursive: true });
      await (content === null ? rm(join(clone, path)) : writeFile(join(clone, path), content));
    }
    await git('add', '.');
    await git('commit', '-m', `Change ${Object.keys(files).join(', ')}`);
    return git('rev-parse', 'HEAD');
  }

  /** Commits on top of `from` and pushes the result to the branch. */
  async function push(branch, files, from = 'main') {
    await git('fetch', github.cloneUrl, from);
    await git('switch', '--detach', 'FETCH_HEAD');
    const sha = await commit(files);
    await git('push', github.cloneUrl, `HEAD:refs/heads/${branch}`);
    return sha;
  }

  /** A REST call such as `GET /pulls`, below the repository. */
  async function call(who, route, body?, headers = {}) {
    const [method, path] = route.split(' ');
    const response = await fetch(`${github.api}/repos/acme/gitops${path ?? ''}`, {
      method,
      headers: { authorization: `Bearer ${tokens[who] ?? who}`, ...headers },
      ...(body && { body: JSON.stringify(body) }),
    });
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  }

  async function openPull(branch, files: object = { [`${branch}.txt`]: 'new\n' }, who = 'app') {
    await push(branch, files);
    return (await call(who, 'POST /pulls', { title: `Change ${branch}`, head: branch, base: 'main' })).body;
  }

  const report = async (pull, fields) =>
    (await call('app', 'POST /check-runs', { name: 'proviso', head_sha: pull.head.sha, ...fields })).body;

  /** The payload of the first webhook, such as `pull_request.opened`, that passes the test. */
  const webhook = (name, test = (_payload) => true) =>
    vi.waitUntil(
      () =>
        events.find(
          (event) =>
            [event.name, `${event.name}.${event.payload.action}`].includes(name) && test(event.payload),
        )?.payload,
      { timeout: 5000 },
    );

  async function stop() {
    await github.stop();
    receiver.close();
    receiver.closeAllConnections();
    await rm(dir, { recursive: true });
  }

  await mkdir(clone);
  await git('init');
  await commit({ 'app.yaml': 'name: payment\nreplicas: 2\n', '.github/workflows/proviso.yml': WORKFLOW });
  await git('push', github.cloneUrl, 'HEAD:refs/heads/main');
  return {
    github,
    asApp,
    octokit,
    tokens,
    git,
    urlWith,
    commit,
    push,
    call,
    openPull,
    report,
    events,
    webhook,
    stop,
  };
}

export const about = (pull) => (payload) => (payload.pull_request ?? payload.issue).number === pull.number;

export type Fixture = Awaited<ReturnType<typeof startFixture>>;
