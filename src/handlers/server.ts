import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { type Logger, pino } from 'pino';
import { Probot, ProbotOctokit } from 'probot';
import type { App } from '../flows/app/app.ts';
import { startBackground } from '../flows/app/background.ts';
import { Mirrors } from '../git/mirrors.ts';
import { Budget } from '../github/budget.ts';
import { GitHub } from '../github/github.ts';
import { RunVerifier } from '../github/oidc.ts';
import { messageOf, ProvisoError } from '../model/errors.ts';
import type { Settings } from '../model/settings.ts';
import { Metrics } from '../process/metrics.ts';
import { offerAuditAccess } from '../store/audit-access.ts';
import { openStore } from '../store/store.ts';
import { handleEvents } from './events.ts';
import { AUDIT_PATH, httpRoutes } from './http.ts';

export interface Server {
  /** Finishes the requests and the work in hand first. */
  stop(): Promise<void>;
}

export async function startServer(
  settings: Settings,
  log: Logger = pino({ level: settings.logLevel }),
): Promise<Server> {
  const metrics = new Metrics();
  const probot = await new Probot({
    appId: settings.appId,
    privateKey: settings.privateKey,
    secret: settings.webhookSecret,
    baseUrl: settings.apiUrl,
    log,
    // Its own retries would hold a request for minutes; ours go through the queue.
    Octokit: ProbotOctokit.defaults((options: object) => ({
      ...options,
      retry: { enabled: false },
      throttle: { enabled: false },
    })),
  }).ready();
  const store = await openStore(settings, (error) =>
    log.error({ cause: messageOf(error) }, 'the store failed'),
  );
  const budget = new Budget(store.githubBudgets, settings.writeLimits, metrics);
  const app: App = {
    settings,
    log,
    metrics,
    store,
    github: new GitHub(probot, settings.apiUrl, (installationId) => budget.guard(installationId)),
    budget,
    verifier: new RunVerifier(settings.oidcIssuer, settings.publicUrl),
    mirrors: new Mirrors(join(settings.dataDir, 'git'), settings.gitCacheBytes, (error) =>
      log.warn({ cause: messageOf(error) }, 'the Git cache could not be tidied'),
    ),
  };
  handleEvents(probot, app);
  const host = /^(?:0\.0\.0\.0|::)$/.test(settings.host)
    ? '127.0.0.1'
    : settings.host.replace(/.*:.*/, '[$&]');
  const audit = settings.databaseUrl
    ? undefined
    : offerAuditAccess(settings.dataDir, `http://${host}:${settings.port}${AUDIT_PATH}`);
  const listener = getRequestListener(httpRoutes(probot, app, audit?.token).fetch, {
    overrideGlobalObjects: false,
  });
  const http = createServer((request, response) => void listener(request, response));
  try {
    await once(http.listen(settings.port, settings.host), 'listening');
  } catch (error) {
    await store.close();
    throw new ProvisoError('bad-setting', `cannot listen on HOST and PORT: ${messageOf(error)}`);
  }
  const background = await startBackground(app);
  log.info({ host: settings.host, port: settings.port }, 'listening');
  return {
    async stop() {
      await new Promise((resolve) => http.close(resolve));
      audit?.withdraw();
      await background.stop();
      await store.close();
    },
  };
}
