import { Hono } from 'hono';
import { GitHubError } from '../errors.ts';
import { gitRoutes } from '../git/smart-http.ts';
import type { Hub } from '../hub.ts';
import { loopbackHostsOnly } from '../loopback.ts';
import { oidcRoutes } from '../oidc.ts';

/** All that GitHub serves beside its API. */
export function website(hub: Hub): Hono {
  const site = new Hono();
  site.use(loopbackHostsOnly);
  site.route('/', gitRoutes(hub));
  site.route('/', oidcRoutes(hub));
  site.onError((error, c) => c.text(error.message, error instanceof GitHubError ? error.status : 500));
  return site;
}
