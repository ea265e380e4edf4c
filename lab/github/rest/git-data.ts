import { Hono } from 'hono';
import * as z from 'zod';
import { requireWrite } from '../accounts.ts';
import { found, GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { moveRef } from '../pushes.ts';
import { type Api, type ApiEnv, bodyOf } from './request.ts';

const sha = z.string().regex(/^[\da-f]{40}$/);
const NewCommit = z.looseObject({ message: z.string(), tree: sha, parents: z.array(sha).default([]) });
const NewRef = z.object({ ref: z.string().startsWith('refs/'), sha });
const RefChange = z.object({ sha, force: z.boolean().default(false) });

export function gitDataRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.get('/git/trees/:name{.+}', async (c) => {
    const name = c.req.param('name');
    if (!(await hub.git.tip(hub.git.defaultBranch))) throw new GitHubError(409, 'Git Repository is empty.');
    const start = (await hub.git.findRef(name))?.sha ?? found(sha.safeParse(name).data);
    const { oid } = found(await hub.git.object(`${start}^{tree}`));
    const listing = await hub.git.answer([
      'ls-tree',
      '-z',
      ...(c.req.query('recursive') ? ['-r', '-t'] : []),
      oid,
    ]);
    const entries = (listing ?? '').matchAll(/(\d+) (\w+) (\w+)\t([^\0]+)/g);
    const tree = [...entries].map(([, mode, type, id, path]) => ({ path, mode, type, sha: id }));
    return c.json({ sha: oid, tree, truncated: false });
  });

  routes.post('/git/commits', async (c) => {
    const account = c.get('account');
    requireWrite(account);
    const { message, tree, parents, ...rest } = await bodyOf(c, NewCommit);
    if (!(await hub.git.object(`${tree}^{tree}`))) throw new GitHubError(422, 'Tree SHA does not exist');
    // GitHub signs for a bot, unless the request says whose commit it is.
    const verified =
      account.kind !== 'user' && !['author', 'committer', 'signature'].some((key) => key in rest);
    const made = await hub.git.commitTree(tree, parents, message.trimEnd(), account.login, verified);
    const verification = { verified, reason: verified ? 'valid' : 'unsigned' };
    return c.json(
      { sha: made, tree: { sha: tree }, verification } satisfies DeepPartial<Rest['git-commit']>,
      201,
    );
  });

  routes.post('/git/refs', async (c) => {
    const { ref, sha: to } = await bodyOf(c, NewRef);
    await moveRef(hub, c.get('account'), ref, to, 'create');
    return c.json({ ref, object: { type: 'commit', sha: to } }, 201);
  });

  routes.patch('/git/refs/:ref{.+}', async (c) => {
    const [ref, { sha: to, force }] = [`refs/${c.req.param('ref')}`, await bodyOf(c, RefChange)];
    await moveRef(hub, c.get('account'), ref, to, force ? 'force' : 'forward');
    return c.json({ ref, object: { type: 'commit', sha: to } });
  });

  return routes;
}
