import { Hono } from 'hono';
import { shortRef } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import { indexedRuns, isVisible, SEARCH_FILTERS } from '../lag.ts';
import type { Rest } from '../payloads/published.ts';
import { runPayload, workflowId } from '../payloads/runs.ts';
import { DispatchRequest, dispatchWorkflow, findRun, findWorkflow } from '../runs.ts';
import {
  type Api,
  type ApiEnv,
  apiVersion,
  bodyOf,
  matchesQuery,
  OLDEST_VERSION,
  pageOf,
} from './request.ts';

export function actionsRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.post('/actions/workflows/:workflow/dispatches', async (c) => {
    const path = await findWorkflow(hub, c.req.param('workflow'));
    const request = await bodyOf(c, DispatchRequest);
    const { id, url, html_url } = runPayload(
      hub,
      await dispatchWorkflow(hub, c.get('account'), path, request),
    );
    if (hub.isEnterprise || (apiVersion(c) === OLDEST_VERSION && !request.return_run_details))
      return c.body(null, 204);
    return c.json({
      workflow_run_id: id,
      run_url: url,
      html_url,
    } satisfies Rest['workflow-dispatch-response']);
  });

  routes.get('/actions/workflows/:workflow', async (c) => {
    const path = await findWorkflow(hub, c.req.param('workflow'));
    return c.json({ id: workflowId(path), path, state: 'active' } satisfies Partial<Rest['workflow']>);
  });

  routes.on('GET', ['/actions/runs', '/actions/workflows/:workflow/runs'], async (c) => {
    const workflow = c.req.param('workflow');
    const path = workflow && (await findWorkflow(hub, workflow));
    const visible = hub.runs.filter((run) => isVisible(run, hub.lag.run));
    const isSearch = SEARCH_FILTERS.some((name) => c.req.query(name));
    const runs = (isSearch ? indexedRuns(visible, hub.lag) : visible)
      .toReversed()
      .filter(
        (run) =>
          (!path || run.workflowPath === path) &&
          matchesQuery(c, 'event', 'workflow_dispatch') &&
          matchesQuery(c, 'branch', shortRef(run.ref)) &&
          matchesQuery(c, 'actor', run.actor.login) &&
          matchesQuery(c, 'head_sha', run.sha) &&
          matchesQuery(c, 'status', run.status, run.conclusion) &&
          withinDates(Date.parse(run.createdAt), c.req.query('created') || '*..*'),
      );
    return c.json({
      total_count: runs.length,
      workflow_runs: pageOf(c, runs).map((run) => runPayload(hub, run)),
    });
  });

  routes.get('/actions/runs/:id', (c) => {
    const run = findRun(hub, c.req.param('id'));
    return isVisible(run, hub.lag.run) ? c.json(runPayload(hub, run)) : c.notFound();
  });

  return routes;
}

/** GitHub's search syntax for dates: `D`, `>D`, `>=D`, `<D`, `<=D` and `D..D`, with `*` for an open end. */
function withinDates(moment: number, query: string): boolean {
  const [, operator, from = '', to = from] = /^([<>]=?)?(.*?)(?:\.\.(.*))?$/.exec(query) ?? [];
  const start = from === '*' ? -Infinity : Date.parse(from);
  const end = to === '*' ? Infinity : Date.parse(to) + (to.includes('T') ? 1000 : 86_400_000);
  if (operator === '>') return moment >= end;
  if (operator === '<') return moment < start;
  return (operator === '<=' || moment >= start) && (operator === '>=' || moment < end);
}
