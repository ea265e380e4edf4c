import { Hono } from 'hono';
import { jwtVerify } from 'jose';
import type { Hub } from '../hub.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { appPayload, userPayload } from '../payloads/repository.ts';
import type { Api, ApiEnv } from './request.ts';

const MAX_JWT_LIFETIME_MS = 10 * 60_000;

export async function isAppJwt(hub: Hub, token: string | undefined): Promise<boolean> {
  const options = { algorithms: ['RS256'], requiredClaims: ['iat', 'exp'] };
  return jwtVerify(token ?? '', hub.app.keys.publicKey, options).then(
    ({ payload: { iss, exp = Infinity } }) =>
      Number(iss) === hub.app.id && exp * 1000 <= Date.now() + MAX_JWT_LIFETIME_MS,
    () => false,
  );
}

export function grantsOf({
  admin: { permissions, events },
}: Hub): Pick<Hub['admin'], 'permissions' | 'events'> {
  return { permissions, events };
}

export function appRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();
  const owner = userPayload(hub.accounts.owner);

  routes.get('/app', (c) =>
    c.json({ ...appPayload(hub), owner, ...grantsOf(hub) } satisfies DeepPartial<Rest['integration']>),
  );
  return routes;
}
