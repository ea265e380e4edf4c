import { Hono } from 'hono';
import * as z from 'zod';
import { requireWrite } from '../accounts.ts';
import { found } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { labelPayloads } from '../payloads/pulls.ts';
import { findPull } from '../pulls.ts';
import { timestamp } from '../records.ts';
import { type Api, type ApiEnv, bodyOf } from './request.ts';

const NewLabels = z.object({ labels: z.array(z.string().min(1).max(50)).min(1) });

/** The labels of pull requests. As on GitHub, adding one that the repository lacks makes it. */
export function labelRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();

  routes.get('/issues/:number/labels', (c) => c.json(labelPayloads(findPull(hub, c.req.param('number')))));

  routes.post('/issues/:number/labels', async (c) => {
    const pull = findPull(hub, c.req.param('number'));
    const { labels } = await bodyOf(c, NewLabels);
    requireWrite(c.get('account'));
    Object.assign(pull, { labels: [...new Set([...pull.labels, ...labels])], updatedAt: timestamp() });
    return c.json(labelPayloads(pull));
  });

  routes.delete('/issues/:number/labels/:name', (c) => {
    const pull = findPull(hub, c.req.param('number'));
    requireWrite(c.get('account'));
    const label = found(pull.labels.find((name) => name === c.req.param('name')));
    Object.assign(pull, { labels: pull.labels.filter((name) => name !== label), updatedAt: timestamp() });
    return c.json(labelPayloads(pull));
  });

  return routes;
}
