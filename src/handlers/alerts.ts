import { Hono } from 'hono';
import type { App } from '../app/app.ts';
import { ProvisoError } from '../util/errors.ts';
import { isObject } from '../util/json.ts';
import { LIMITS } from '../util/limits.ts';
import { callTool } from './gate.ts';
import { bearerToken, jsonIn, limitedTo } from './request.ts';
import { receiveAlerts } from '../tools/receive-alerts.ts';

export const ALERTS_PATH = '/v1/alerts';

/** The webhook's body has no place for a repository, so the address names it. */
export function alertRoutes(app: App): Hono {
  return new Hono().post(ALERTS_PATH, limitedTo(LIMITS.alertBytes), async (context) => {
    const token = bearerToken(context);
    const repository = context.req.query('repository');
    const payload = await jsonIn(context);
    if (repository === undefined)
      throw new ProvisoError('bad-request', `name the repository: ${ALERTS_PATH}?repository=owner/name`);
    if (!isObject(payload)) throw new ProvisoError('bad-request', "the body must be Alertmanager's webhook");
    return Response.json((await callTool(app, token, receiveAlerts, { ...payload, repository })).body);
  });
}
