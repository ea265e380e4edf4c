import { Hono } from 'hono';
import { found, GitHubError } from '../errors.ts';
import { listCommits } from '../git/history.ts';
import { DEFAULT_BRANCH, shortRef } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import { commitPayload } from '../payloads/history.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { repositoryPayload, userPayload } from '../payloads/repository.ts';
import { deleteRef } from '../pushes.ts';
import { bypassOf, checksIn, Ruleset, rulesetsOn } from '../rules.ts';
import { type Api, type ApiEnv, bodyOf, pageOf } from './request.ts';

export function repositoryRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.get('/', (c) => c.json(repositoryPayload(hub)));

  routes.get('/git/ref/:ref{.+}', async (c) => {
    const ref = `refs/${c.req.param('ref')}`;
    const sha = found((await hub.git.refs()).get(ref));
    const type = (await hub.git.commitOf(sha)) === sha ? 'commit' : 'tag';
    return c.json({ ref, object: { type, sha } } satisfies DeepPartial<Rest['git-ref']>);
  });

  routes.delete('/git/refs/:ref{.+}', async (c) => {
    await deleteRef(hub, c.get('account'), `refs/${c.req.param('ref')}`);
    return c.body(null, 204);
  });

  routes.get('/rules/branches/:branch{.+}', (c) => {
    const rules = rulesetsOn(hub.admin, c.req.param('branch')).flatMap((ruleset) =>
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
    if (c.get('account').permission !== 'admin') throw new GitHubError(404, 'Not Found');
    const ruleset = await bodyOf(c, Ruleset);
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
      current_user_can_bypass: bypassOf(ruleset, account, hub.app.id),
    });
  });

  routes.get(`/branches/${DEFAULT_BRANCH}/protection`, (c) => {
    const { kind, permission } = c.get('account');
    if (kind === 'app' ? !hub.admin.permissions['administration'] : permission !== 'admin') {
      throw new GitHubError(403, 'Resource not accessible by integration');
    }
    return c.json(found(hub.admin.classicProtection, 'Branch not protected'));
  });

  routes.get('/branches', async (c) => {
    const refs = [...(await hub.git.refs('refs/heads'))];
    return c.json(
      pageOf(
        c,
        refs.map(([ref, sha]) => ({ name: shortRef(ref), commit: { sha } })),
      ),
    );
  });

  // The stand-in does not judge a CODEOWNERS file.
  routes.get('/codeowners/errors', (c) => c.json({ errors: [] }));

  routes.get('/contents/:path{.+}', async (c) => {
    const { sha } = found(await hub.git.findRef(c.req.query('ref') ?? DEFAULT_BRANCH));
    const text = found(await hub.git.readFile(sha, c.req.param('path')));
    return c.json({ type: 'file', encoding: 'base64', content: Buffer.from(text).toString('base64') });
  });

  routes.get('/branches/:branch{.+}', async (c) => {
    const name = c.req.param('branch');
    const [tip] = await listCommits(hub.git, ['-1', found(await hub.git.tip(name), 'Branch not found')]);
    const classic = name === DEFAULT_BRANCH ? hub.admin.classicProtection : undefined;
    const checks = classic?.required_status_checks?.checks ?? [];
    const branch: DeepPartial<Rest['branch-with-protection']> = {
      name,
      commit: commitPayload(found(tip)),
      protected: classic !== undefined || rulesetsOn(hub.admin, name).length > 0,
      protection: {
        enabled: classic !== undefined,
        required_status_checks: {
          enforcement_level: checks.length > 0 ? 'non_admins' : 'off',
          contexts: checks.flatMap(({ context }) => context ?? []),
          checks,
        },
      },
    };
    return c.json(branch);
  });

  routes.get('/collaborators/:login/permission', (c) => {
    const login = c.req.param('login');
    const bot = [hub.accounts.bot, hub.accounts.actions].find((account) => account.login === login);
    const account = bot ?? hub.accounts.user(login);
    const permission = bot ? 'none' : account.permission;
    const answer: DeepPartial<Rest['repository-collaborator-permission']> = {
      permission,
      role_name: permission === 'none' ? '' : permission,
      user: userPayload(account),
    };
    return c.json(answer);
  });

  return routes;
}
