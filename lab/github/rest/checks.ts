import { Hono } from 'hono';
import {
  CheckRunChange,
  checkRunsOn,
  createCheckRun,
  findCheckRun,
  latestCheckRuns,
  NewCheckRun,
  rerequestCheckRun,
  updateCheckRun,
} from '../checks.ts';
import { GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { checkRunPayload } from '../payloads/checks.ts';
import { type Api, type ApiEnv, bodyOf, matchesQuery, pageOf } from './request.ts';

export function checkRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.post('/check-runs', async (c) => {
    const check = await createCheckRun(hub, c.get('account'), await bodyOf(c, NewCheckRun));
    return c.json(checkRunPayload(hub, check), 201);
  });

  routes.get('/check-runs/:id', (c) => c.json(checkRunPayload(hub, findCheckRun(hub, c.req.param('id')))));

  routes.patch('/check-runs/:id', async (c) => {
    const check = findCheckRun(hub, c.req.param('id'));
    updateCheckRun(c.get('account'), check, await bodyOf(c, CheckRunChange));
    return c.json(checkRunPayload(hub, check));
  });

  routes.post('/check-runs/:id/rerequest', (c) => {
    rerequestCheckRun(hub, c.get('account'), findCheckRun(hub, c.req.param('id')));
    return c.json({}, 201);
  });

  routes.get('/commits/:ref{.+}/check-runs', async (c) => {
    const ref = c.req.param('ref');
    const sha = (await hub.git.commitOf(ref)) ?? (await hub.git.findRef(ref))?.sha;
    if (!sha) throw new GitHubError(422, `No commit found for SHA: ${ref}`);
    const checks = (
      c.req.query('filter') === 'all' ? checkRunsOn(hub, sha) : latestCheckRuns(hub, sha)
    ).filter(
      (check) =>
        matchesQuery(c, 'check_name', check.name) &&
        matchesQuery(c, 'status', check.status) &&
        matchesQuery(c, 'app_id', hub.app.id),
    );
    return c.json({
      total_count: checks.length,
      check_runs: pageOf(c, checks).map((check) => checkRunPayload(hub, check)),
    });
  });

  return routes;
}
