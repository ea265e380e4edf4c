import { Hono } from 'hono';
import { jwtVerify } from 'jose';
import type { Hub } from '../hub.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { appPayload, userPayload } from '../payloads/repository.ts';
import { timestamp } from '../records.ts';
import type { Api, ApiEnv } from './request.ts';

const TOKEN_LIFETIME_MS = 60 * 60_000;
const MAX_JWT_LIFETIME_MS = 10 * 60_000;

export async function isAppJwt(hub: Hub, token: string | undefined): Promise<boolean> {
  const options = { algorithms: ['RS256'], requiredClaims: ['iat', 'exp'] };
  return jwtVerify(token ?? '', hub.app.keys.publicKey, options).then(
    ({ payload: { iss, exp = Infinity } }) =>
      Number(iss) === hub.app.id && exp * 1000 <= Date.now() + MAX_JWT_LIFETIME_MS,
    () => false,
  );
}

export function appRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();
  const owner = userPayload(hub.accounts.owner);
  const grants = (): Pick<Hub['admin'], 'permissions' | 'events'> => ({
    permissions: hub.admin.permissions,
    events: hub.admin.events,
  });
  const installation = (): DeepPartial<Rest['installation']> => ({
    id: hub.app.installationId,
    app_id: hub.app.id,
    app_slug: hub.app.slug,
    account: owner,
    repository_selection: 'selected',
    ...grants(),
  });

  routes.get('/app', (c) =>
    c.json({ ...appPayload(hub), owner, ...grants() } satisfies DeepPartial<Rest['integration']>),
  );
  routes.get('/app/installations', (c) => c.json([installation()]));
  routes.get(`/repos/${hub.repository}/installation`, (c) => c.json(installation()));
  routes.post(`/app/installations/${hub.app.installationId}/access_tokens`, (c) => {
    const expiresAt = Date.now() + TOKEN_LIFETIME_MS;
    const grant: Rest['installation-token'] = {
      token: hub.accounts.issueToken(hub.accounts.bot, expiresAt),
      expires_at: timestamp(expiresAt),
      permissions: hub.admin.permissions,
      repository_selection: 'selected',
    };
    return c.json(grant, 201);
  });
  return routes;
}
