import { Hono } from 'hono';
import { found } from '../errors.ts';
import { listCommits } from '../git/history.ts';
import { DEFAULT_BRANCH } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import { commitPayload } from '../payloads/history.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { repositoryPayload, userPayload } from '../payloads/repository.ts';
import { deleteRef } from '../pushes.ts';
import type { Api, ApiEnv } from './request.ts';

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

  routes.get('/branches/:branch{.+}', async (c) => {
    const name = c.req.param('branch');
    const [tip] = await listCommits(hub.git, ['-1', found(await hub.git.tip(name), 'Branch not found')]);
    const required = name === DEFAULT_BRANCH && hub.requiredCheck ? [hub.requiredCheck] : [];
    const branch: DeepPartial<Rest['branch-with-protection']> = {
      name,
      commit: commitPayload(found(tip)),
      protected: name === DEFAULT_BRANCH,
      protection: {
        enabled: name === DEFAULT_BRANCH,
        required_status_checks: {
          enforcement_level: required.length > 0 ? 'non_admins' : 'off',
          contexts: required,
          checks: required.map((context) => ({ context, app_id: hub.app.id })),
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
