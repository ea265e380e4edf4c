import { Hono } from 'hono';
import { found, GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import type { Api, ApiEnv } from './request.ts';

/** They are reported, and hold no run back. */
export function environmentRoutes({ admin }: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.get('/environments/:name', (c) => {
    const { branches } = found(admin.environments[c.req.param('name')]);
    const policy = branches ? { protected_branches: false, custom_branch_policies: true } : null;
    return c.json({ name: c.req.param('name'), deployment_branch_policy: policy });
  });

  routes.get('/environments/:name/deployment-branch-policies', (c) => {
    const branches = found(admin.environments[c.req.param('name')]?.branches);
    return c.json({
      total_count: branches.length,
      branch_policies: branches.map((name) => ({ name, type: 'branch' })),
    });
  });

  for (const kind of ['secrets', 'organization-secrets']) {
    routes.get(`/actions/${kind}`, (c) => {
      if (c.get('account').permission !== 'admin') throw new GitHubError(403, 'Must have admin rights');
      const names = kind === 'secrets' ? admin.secrets : [];
      return c.json({ total_count: names.length, secrets: names.map((name) => ({ name })) });
    });
  }

  return routes;
}
