import { Hono } from 'hono';
import { found } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { userPayload } from '../payloads/repository.ts';
import { teamNamed } from '../teams.ts';
import { type Api, type ApiEnv, pageOf } from './request.ts';

export function teamRoutes(hub: Hub): Api {
  return new Hono<ApiEnv>().get('/teams/:slug/members', (c) => {
    const { members } = found(teamNamed(hub, c.req.param('slug')));
    return c.json(
      pageOf(
        c,
        members.flatMap((login) => hub.accounts.collaborator(login) ?? []),
      ).map(userPayload),
    );
  });
}
