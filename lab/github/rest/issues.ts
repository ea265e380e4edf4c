import { Hono } from 'hono';
import { requireAuthorOrWrite, requireParticipant } from '../accounts.ts';
import { found } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { listed } from '../lag.ts';
import { plainIssuePayload } from '../payloads/discussion.ts';
import { NewPull, PullChange } from '../pulls.ts';
import { type Issue, timestamp } from '../records.ts';
import { sendWebhook } from '../webhooks.ts';
import { type Api, type ApiEnv, bodyOf, matchesQuery, pageOf } from './request.ts';

/** Issues that are not pull requests. The two share their numbers. */
export function issueRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();
  const find = (number: string): Issue => found(hub.issues.find((issue) => String(issue.number) === number));

  routes.get('/issues', (c) => {
    const wanted = c.req.query('state') ?? 'open';
    const issues = listed(hub.issues, hub.lag).filter(
      ({ state, author }) => [state, 'all'].includes(wanted) && matchesQuery(c, 'creator', author.login),
    );
    if (c.req.query('sort') === 'updated') issues.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
    return c.json(pageOf(c, issues.toReversed()).map((issue) => plainIssuePayload(hub, issue)));
  });

  routes.post('/issues', async (c) => {
    const { title, body = null } = await bodyOf(c, NewPull.pick({ title: true, body: true }));
    const author = c.get('account');
    requireParticipant(author);
    const issue = await hub.exclusively(() => {
      const number = hub.pulls.length + hub.issues.length + 1;
      const times = { createdAt: timestamp(), updatedAt: timestamp(), closedAt: null };
      const made: Issue = { id: hub.nextId(), number, author, title, body, state: 'open', ...times };
      hub.issues.push(made);
      return made;
    });
    return c.json(plainIssuePayload(hub, issue), 201);
  });

  routes.get('/issues/:number{[0-9]+}', (c) => c.json(plainIssuePayload(hub, find(c.req.param('number')))));

  routes.patch('/issues/:number{[0-9]+}', async (c) => {
    const issue = find(c.req.param('number'));
    const { state = issue.state } = await bodyOf(c, PullChange.pick({ state: true }));
    requireAuthorOrWrite(c.get('account'), issue.author);
    const closes = state === 'closed' && issue.state === 'open';
    Object.assign(issue, {
      state,
      updatedAt: timestamp(),
      closedAt: state === 'open' ? null : (issue.closedAt ?? timestamp()),
    });
    const payload = plainIssuePayload(hub, issue);
    if (closes) sendWebhook(hub, 'issues', c.get('account'), { action: 'closed', issue: payload });
    return c.json(payload);
  });

  return routes;
}
