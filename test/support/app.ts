import { join } from 'node:path';
import { appEnvironment } from '../../lab/app.ts';
import { startGitHub } from '../../lab/github/server.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { freePort } from '../../lab/process/service.ts';
import { REPOSITORY, seedRepository } from '../../lab/seed/repository.ts';
import { readSettings } from '../../src/cli/serve/settings.ts';
import { inspect } from '../../src/github/inspection.ts';
import { startServer } from '../../src/handlers/server.ts';
import { CONFIG_PATH, WORKFLOW_PATH } from '../../src/model/config.ts';
import { createLog } from '../../src/telemetry/log.ts';
import { asPerson } from './github.ts';
import { workTree } from './repo.ts';
import { withDatabase } from './stores.ts';

const PEOPLE_AND_RULES = {
  users: { approver: 'write', 'second-approver': 'write', reader: 'read' },
  requiredCheck: 'proviso',
} as const;

async function seeded(github, dir, isSetUp = true) {
  const seed = await seedRepository(dir, github.publicCloneUrl);
  if (!isSetUp) workTree(seed.dir).commit({ [CONFIG_PATH]: null, [WORKFLOW_PATH]: null });
  workTree(seed.dir).git('remote', 'add', 'origin', github.publicCloneUrl);
  await workTree(seed.dir).transfer('push', github.cloneUrl, 'main');
  return seed;
}

/** The same files in another repository of the same app, with an agent of the same name and its own token. */
export async function addRepository(lab, repository, { isSetUp = true } = {}) {
  const github = await lab.github.addRepository({ repository, ...PEOPLE_AND_RULES });
  const seed = await seeded(github, join(lab.dir, `seed-${github.repositoryId}`), isSetUp);
  return {
    github,
    seed,
    person: asPerson(github),
    app: { ...lab.app, ...agentOf(lab.app.url, seed.agentToken, repository) },
  };
}

/** A repository as the app sees it, with a client of its own. */
export async function installedRepo(lab, github = lab.github) {
  const [owner, repo] = github.repository.split('/');
  return (await inspect(lab.app.settings, { owner, repo })).installed!.repo;
}

/** Starts the stand-in's installed app in this process. Its log goes to `logged`. */
export async function serveHere(github, env, logged: string[] = []) {
  const settings = readSettings(await withDatabase({ ...appEnvironment(github, await freePort()), ...env }));
  const server = await startServer(settings, createLog('debug', { write: (line) => void logged.push(line) }));
  const url = `http://127.0.0.1:${settings.port}`;
  github.setWebhookUrl(`${url}/api/github/webhooks`);
  let stopping;
  return { url, settings, stop: () => (stopping ??= server.stop()) };
}

/** The app in this process, where nock can reach it, with the stand-in and no cluster. Runs stay queued. */
export function startAppWithoutCluster(env = {}, options = {}) {
  return assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-app-');
    const github = own(
      await startGitHub({
        dir: join(dir, 'github'),
        repository: REPOSITORY,
        ...PEOPLE_AND_RULES,
        ...options,
      }),
    );
    const seed = await seeded(github, join(dir, 'seed'));
    const logged: string[] = [];

    let replicas = 0;
    async function startReplica(more = {}) {
      const PROVISO_DATA_DIR = join(dir, `data-${++replicas}`);
      const app = own(await serveHere(github, { PROVISO_DATA_DIR, ...env, ...more }, logged));
      return { ...app, ...agentOf(app.url, seed.agentToken) };
    }
    return { dir, github, seed, logged, person: asPerson(github), startReplica, app: await startReplica() };
  });
}

export function agentOf(url, agentToken, repository = REPOSITORY) {
  async function send(route, body?, headers = {}) {
    const [method, path] = route.split(' ');
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${agentToken}`, ...headers },
      ...(body !== undefined && { body: typeof body === 'string' ? body : JSON.stringify(body) }),
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
  const propose = (intent, key?) =>
    send('POST /v1/proposals', { repository, ...intent }, key ? { 'idempotency-key': key } : {});
  const preview = (intent) => send('POST /v1/previews', { repository, ...intent });
  return { send, propose, preview };
}

export const scalePayments = (replicas, more = {}) => ({
  changes: [{ action: 'k8s.scale', namespace: 'demo', name: 'payment-service', replicas }],
  ...more,
});
