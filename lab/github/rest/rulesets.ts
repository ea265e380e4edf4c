import { Hono } from 'hono';
import { requireAdmin } from '../accounts.ts';
import { found, GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { bypassOf, checksIn, Ruleset, rulesetsOn } from '../rules.ts';
import { type Api, type ApiEnv, bodyOf, pageOf } from './request.ts';

export function rulesetRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.get('/rules/branches/:branch{.+}', (c) => {
    const rules = rulesetsOn(hub, c.req.param('branch')).flatMap((ruleset) =>
      ruleset.rules.map((rule) => ({
        ...rule,
        ruleset_source_type: 'Repository',
        ruleset_source: hub.repository,
        ruleset_id: hub.admin.rulesets.indexOf(ruleset) + 1,
      })),
    );
    return c.json(pageOf(c, rules));
  });

  routes.get('/rulesets', (c) =>
    c.json(
      pageOf(
        c,
        hub.admin.rulesets.map(({ name, enforcement }, index) => ({ id: index + 1, name, enforcement })),
      ),
    ),
  );

  routes.post('/rulesets', async (c) => {
    requireAdmin(c.get('account'));
    const ruleset = await bodyOf(c, Ruleset);
    if (hub.isEnterprise && ruleset.bypass_actors.some(({ bypass_mode: mode }) => mode === 'exempt'))
      throw new GitHubError(
        422,
        'Invalid request.\n\nInvalid property /bypass_actors: `exempt` is not a possible value.',
      );
    if (checksIn(ruleset).some(({ integration_id: id = hub.app.id }) => id !== hub.app.id)) {
      throw new GitHubError(422, 'Invalid parameter required_status_checks: Invalid integration ids');
    }
    return c.json({ ...ruleset, id: hub.admin.rulesets.push(ruleset) }, 201);
  });

  routes.get('/rulesets/:id', (c) => {
    const id = Number(c.req.param('id'));
    const ruleset = found(hub.admin.rulesets[id - 1]);
    const account = c.get('account');
    return c.json({
      ...ruleset,
      id,
      bypass_actors: account.permission === 'admin' ? ruleset.bypass_actors : undefined,
      current_user_can_bypass: bypassOf(hub, ruleset, account),
    });
  });

  routes.delete('/rulesets/:id', (c) => {
    requireAdmin(c.get('account'));
    found(hub.admin.rulesets.splice(Number(c.req.param('id')) - 1, 1)[0]);
    return c.body(null, 204);
  });

  return routes;
}
