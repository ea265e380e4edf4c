import { Hono } from 'hono';
import * as z from 'zod';
import { requireAdmin } from '../accounts.ts';
import { ownerLines } from '../code-owners.ts';
import { found, GitHubError } from '../errors.ts';
import { listCommits } from '../git/history.ts';
import { shortRef } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import { commitPayload } from '../payloads/history.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { userPayload, wholeRepositoryPayload } from '../payloads/repository.ts';
import { deleteRef } from '../pushes.ts';
import { rulesetsOn } from '../rules.ts';
import { type Api, type ApiEnv, bodyOf, pageOf } from './request.ts';

export function repositoryRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.get('/', (c) => c.json(wholeRepositoryPayload(hub)));

  routes.patch('/', async (c) => {
    requireAdmin(c.get('account'));
    hub.admin.allowsAutoMerge = (
      await bodyOf(c, z.object({ allow_auto_merge: z.boolean() }))
    ).allow_auto_merge;
    return c.json(wholeRepositoryPayload(hub));
  });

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

  routes.get(`/branches/${hub.git.defaultBranch}/protection`, (c) => {
    const { kind, permission } = c.get('account');
    if (kind !== 'app' && permission !== 'admin') {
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

  routes.get('/codeowners/errors', async (c) => {
    const { sha } = found(await hub.git.findRef(c.req.query('ref') ?? hub.git.defaultBranch));
    const faulty = found(await ownerLines(hub, sha)).filter(({ isFaulty }) => isFaulty);
    const kind = 'Unknown owner';
    return c.json({
      errors: faulty.map(({ path, line }) => ({ path, line, column: 1, kind, message: kind })),
    });
  });

  routes.get('/contents/:path{.+}', async (c) => {
    const { sha } = found(await hub.git.findRef(c.req.query('ref') ?? hub.git.defaultBranch));
    const text = found(await hub.git.readFile(sha, c.req.param('path')));
    return c.json({ type: 'file', encoding: 'base64', content: Buffer.from(text).toString('base64') });
  });

  routes.get('/branches/:branch{.+}', async (c) => {
    const name = c.req.param('branch');
    const [tip] = await listCommits(hub.git, ['-1', found(await hub.git.tip(name), 'Branch not found')]);
    const classic = name === hub.git.defaultBranch ? hub.admin.classicProtection : undefined;
    const checks = classic?.required_status_checks?.checks ?? [];
    const branch: DeepPartial<Rest['branch-with-protection']> = {
      name,
      commit: commitPayload(found(tip)),
      protected: classic !== undefined || rulesetsOn(hub, name).length > 0,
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
