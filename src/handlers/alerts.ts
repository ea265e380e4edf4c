import { Hono } from 'hono';
import type { App } from '../flows/app/app.ts';
import { ProvisoError } from '../model/errors.ts';
import { isObject } from '../model/json.ts';
import { callTool } from './gate.ts';
import { bearerToken, documentIn, limitedTo } from './request.ts';
import { receiveAlerts } from './tools/alerts.ts';

export const ALERTS_PATH = '/v1/alerts';
const MOST_BYTES = 1024 * 1024;

/** The webhook's body has no place for a repository, so the address names it. */
export function alertRoutes(app: App): Hono {
  return new Hono().post(ALERTS_PATH, limitedTo(MOST_BYTES), async (context) => {
    const token = bearerToken(context);
    const repository = context.req.query('repository');
    const payload = await documentIn(context);
    if (repository === undefined)
      throw new ProvisoError('bad-request', `name the repository: ${ALERTS_PATH}?repository=owner/name`);
    if (!isObject(payload)) throw new ProvisoError('bad-request', "the body must be Alertmanager's webhook");
    return Response.json((await callTool(app, token, receiveAlerts, { ...payload, repository })).body);
  });
}
