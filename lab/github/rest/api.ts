import { type Context, Hono } from 'hono';
import { etag } from 'hono/etag';
import { getPath } from 'hono/utils/url';
import { requireRead, tokenIn } from '../accounts.ts';
import { found, GitHubError } from '../errors.ts';
import { ENTERPRISE_API, type Hub } from '../hub.ts';
import { loopbackHostsOnly } from '../loopback.ts';
import { mergeAutomatically } from '../merge.ts';
import { mergeQueued } from '../merge-queue.ts';
import { userPayload } from '../payloads/repository.ts';
import type { Account } from '../records.ts';
import { reportCall } from '../traffic.ts';
import { actionsRoutes } from './actions.ts';
import { appRoutes, isAppJwt } from './apps.ts';
import { checkRoutes } from './checks.ts';
import { commentRoutes } from './comments.ts';
import { environmentRoutes } from './environments.ts';
import { gitDataRoutes } from './git-data.ts';
import { graphqlRoutes } from './graphql.ts';
import { installationRoutes } from './installations.ts';
import { issueRoutes } from './issues.ts';
import { labelRoutes } from './labels.ts';
import { pullRoutes } from './pulls.ts';
import { registrationRoutes } from './registration.ts';
import { repositoryRoutes } from './repository.ts';
import { type Api, type ApiEnv, apiVersion, NEWEST_VERSION, OLDEST_VERSION } from './request.ts';
import { restrictions } from './restrictions.ts';
import { rulesetRoutes } from './rulesets.ts';
import { teamRoutes } from './teams.ts';

/** These take the app's JWT and nothing else; all others take a token. */
const APP_ROUTE = /^\/app(\/|$)|^\/repos\/[^/]+\/[^/]+\/installation$/;

export function restApi(hub: Hub): Api {
  const api = new Hono<ApiEnv>({
    getPath: (request) =>
      getPath(request).slice(
        hub.isEnterprise && getPath(request).startsWith(ENTERPRISE_API) ? ENTERPRISE_API.length : 0,
      ),
  });
  api.use(async (c, next) => {
    await next();
    hub.requests.push({
      method: c.req.method,
      path: c.req.path,
      actor: nameOf(c.get('account')),
      status: c.res.status,
    });
    const about = { isEnterprise: hub.isEnterprise, actor: nameOf(c.get('account')) };
    await reportCall(c, { ...about, isByJwt: APP_ROUTE.test(c.req.path) });
  });
  api.use(loopbackHostsOnly);
  api.route('/', registrationRoutes(hub));
  api.get('*', etag());
  api.use(async (c, next) => {
    c.set('account', await authenticate(hub, c));
    if (apiVersion(c) !== OLDEST_VERSION && (hub.isEnterprise || apiVersion(c) !== NEWEST_VERSION)) {
      throw new GitHubError(400, `The API version "${apiVersion(c)}" is not supported.`);
    }
    await next();
    if (c.req.method !== 'GET') await Promise.all([mergeAutomatically(hub), mergeQueued(hub)]);
  });

  api.get('/users/:login', (c) => {
    const { bot } = hub.accounts;
    const login = c.req.param('login');
    return c.json(userPayload(login === bot.login ? bot : hub.accounts.user(login)));
  });
  api.get('/user', (c) => {
    const account = c.get('account');
    if (account.kind !== 'user') throw new GitHubError(403, 'Resource not accessible by integration');
    return c.json(userPayload(account));
  });
  api.route('/', appRoutes(hub));
  api.route('/', installationRoutes(hub));
  api.route('/', graphqlRoutes(hub));
  for (const owned of ['/orgs/*', '/repos/*']) api.use(owned, restrictions(hub));
  api.route(`/orgs/${hub.accounts.owner.login}`, teamRoutes(hub));
  for (const routes of [
    repositoryRoutes,
    rulesetRoutes,
    gitDataRoutes,
    pullRoutes,
    commentRoutes,
    issueRoutes,
    labelRoutes,
    checkRoutes,
    actionsRoutes,
    environmentRoutes,
  ]) {
    api.route(`/repos/${hub.repository}`, routes(hub));
  }

  api.notFound((c) => c.json(new GitHubError(404, 'Not Found').body, 404));
  api.onError((error, c) => {
    const refusal = error instanceof GitHubError ? error : new GitHubError(500, error.message);
    return c.json(refusal.body, refusal.status);
  });
  return api;
}

async function authenticate(hub: Hub, c: Context): Promise<Account> {
  const token = tokenIn(c.req.header('authorization'));
  if (APP_ROUTE.test(c.req.path)) {
    if (await isAppJwt(hub, token)) return hub.accounts.bot;
    throw new GitHubError(401, 'A JSON web token could not be decoded');
  }
  if (token === undefined && c.req.path === '/user') throw new GitHubError(401, 'Requires authentication');
  // To someone without a token, a private repository does not exist.
  const account = hub.accounts.accountOf(found(token));
  if (!account) throw new GitHubError(401, 'Bad credentials');
  if (c.req.path !== '/user') requireRead(account);
  return account;
}

function nameOf(account: Account | undefined): string {
  return account?.kind === 'user' ? account.login : (account?.kind ?? 'anonymous');
}
