import type { MiddlewareHandler } from 'hono';
import { GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { neededFor, requirePermission } from '../permissions.ts';
import type { ApiEnv } from './request.ts';

const PAID = /^\/repos\/[^/]+\/[^/]+\/(?:rules\/|rulesets\b|branches\/.+\/protection$)/;

/** What the App's permissions, the owner's plan and an archived repository refuse, whatever the route. */
export function restrictions(hub: Hub): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    const { method, path } = c.req;
    const { level, anyOf } = neededFor(method, path);
    // A route that the table of permissions lacks is not served, so that none is open to every App.
    if (anyOf.length === 0) throw new GitHubError(404, 'Not Found');
    requirePermission(hub, c.get('account'), level, ...anyOf);
    if (hub.admin.plan === 'free' && PAID.test(path))
      throw new GitHubError(
        403,
        'Upgrade to GitHub Pro or make this repository public to enable this feature.',
      );
    if (hub.admin.isArchived && level === 'write')
      throw new GitHubError(403, 'Repository was archived so is read-only.');
    await next();
  };
}
