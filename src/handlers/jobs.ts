import { type Context, Hono } from 'hono';
import * as z from 'zod';
import type { App } from '../app/app.ts';
import { claimOf, jobFor, takeResult } from '../app/jobs/protocol.ts';
import { issuePlanId, usePlanId } from '../app/apply/plan-ids.ts';
import { consumeTicket } from '../app/ticket/consume.ts';
import { factsSchema } from '../model/facts.ts';
import { jobResultSchema, planOfferSchema } from '../model/job.ts';
import { LIMITS } from '../util/limits.ts';
import { validate } from '../util/validate.ts';
import { bearerToken, jsonIn, limitedTo } from './request.ts';

const useSchema = z.strictObject({ planId: z.string().regex(/^[ -~]*$/), fileHash: z.string().nullable() });

/** What CI jobs call, under their OIDC token. */
export function jobRoutes(app: App): Hono {
  return new Hono()
    .post('/:id{[0-9a-f-]+}/claim', async (context) =>
      context.json(claimOf(await jobFor(app, context.req.param('id'), bearerToken(context)))),
    )
    .post('/:id{[0-9a-f-]+}/result', limitedTo(LIMITS.jobResultBytes), async (context) => {
      const job = await jobFor(app, context.req.param('id'), bearerToken(context));
      await takeResult(app, job, await bodyOf(context, jobResultSchema));
      return context.json({ id: job.id });
    })
    .post('/:id{[0-9a-f-]+}/plan-id', limitedTo(LIMITS.jobResultBytes), async (context) => {
      const job = await jobFor(app, context.req.param('id'), bearerToken(context));
      return context.json(await issuePlanId(app, job, await bodyOf(context, planOfferSchema)));
    })
    .post('/:id{[0-9a-f-]+}/ticket', limitedTo(LIMITS.jobResultBytes), async (context) => {
      const job = await jobFor(app, context.req.param('id'), bearerToken(context));
      return context.json({ stopped: await consumeTicket(app, job, await bodyOf(context, factsSchema)) });
    })
    .post('/plan-ids/use', limitedTo(1024), async (context) => {
      const { planId, fileHash } = await bodyOf(context, useSchema);
      return context.json({ job: await usePlanId(app, planId, bearerToken(context), fileHash) });
    });
}

async function bodyOf<T>(context: Context, schema: z.ZodType<T>): Promise<T> {
  return validate(schema, await jsonIn(context), 'bad-request');
}
