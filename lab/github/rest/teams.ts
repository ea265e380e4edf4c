import { Hono } from 'hono';
import { found } from '../errors.ts';
import type { Hub } from '../hub.ts';
import type { Rest } from '../payloads/published.ts';
import { isMember, teamNamed } from '../teams.ts';
import type { Api, ApiEnv } from './request.ts';

export function teamRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();
  routes.get('/teams/:slug/memberships/:login', (c) => {
    if (!isMember(found(teamNamed(hub, c.req.param('slug'))), c.req.param('login'))) return c.notFound();
    return c.json({ url: c.req.url, role: 'member', state: 'active' } satisfies Rest['team-membership']);
  });
  return routes;
}
