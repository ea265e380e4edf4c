import { Hono } from 'hono';
import type { App } from '../flows/app/app.ts';
import { claimOf, jobFor, takeResult } from '../flows/app/job-protocol.ts';
import { ProvisoError } from '../model/errors.ts';
import { jobResultSchema } from '../model/job.ts';
import type { Json } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import { validate } from '../model/validate.ts';
import { bearerToken, limitedTo } from './request.ts';

/** The two routes that every kind of CI job calls, under its OIDC token. */
export function jobRoutes(app: App): Hono {
  return new Hono()
    .post('/:id{[0-9a-f-]+}/claim', async (context) =>
      context.json(claimOf(await jobFor(app, context.req.param('id'), bearerToken(context)))),
    )
    .post('/:id{[0-9a-f-]+}/result', limitedTo(LIMITS.jobResultBytes), async (context) => {
      const job = await jobFor(app, context.req.param('id'), bearerToken(context));
      const body = await context.req
        .json<Json>()
        .catch(() => Promise.reject(new ProvisoError('bad-request', 'the body is not JSON')));
      await takeResult(app, job, validate(jobResultSchema, body, 'bad-request'));
      return context.json({ id: job.id });
    });
}
