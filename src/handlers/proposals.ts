import { type Context, Hono } from 'hono';
import * as z from 'zod';
import type { App } from '../flows/app/app.ts';
import { authenticate, type Caller } from '../flows/app/authenticate.ts';
import { ownProposal, proposalOf, withdraw } from '../flows/app/proposal.ts';
import { preview, reconciled, submit } from '../flows/app/submit.ts';
import { type Intent, intentSchema } from '../intent/intent.ts';
import { ProvisoError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { repositoryName } from '../model/proposal.ts';
import { validate } from '../model/validate.ts';
import { problem } from './problem.ts';
import { bearerToken, documentIn, limitedTo } from './request.ts';

const addressSchema = z.object({ repository: repositoryName });
const bodySchema = intentSchema.extend(addressSchema.shape);

/** The routes that agents call. */
export function proposalRoutes(app: App): Hono {
  async function read(context: Context): Promise<{ caller: Caller; intent: Intent }> {
    const token = bearerToken(context);
    const body = await documentIn(context);
    const caller = await authenticate(app, validate(addressSchema, body, 'bad-intent').repository, token);
    const { repository: _repository, ...intent } = validate(bodySchema, body, 'bad-intent');
    return { caller, intent };
  }

  return new Hono()
    .post('/proposals', limitedTo(LIMITS.intentBytes), async (context) => {
      const { caller, intent } = await read(context);
      const submission = await submit(app, caller, intent, idempotencyKey(context));
      if ('refused' in submission) {
        const report = submission.refused;
        const detail = report.verdict.reasons
          .map(({ rule, message, remedy }) => `${rule}: ${message} ${remedy}`)
          .join('\n');
        return problem(422, 'refused', detail, { report });
      }
      const { id, isRepeat } = submission;
      const pull = await reconciled(app, id, ({ attempts, number }) => attempts > 0 && number !== null);
      context.header('location', `/v1/proposals/${pull.id}`);
      return context.json(proposalOf(pull), pull.state === 'accepted' ? 202 : isRepeat ? 200 : 201);
    })
    .post('/previews', limitedTo(LIMITS.intentBytes), async (context) => {
      const { caller, intent } = await read(context);
      return context.json({ report: (await preview(app, caller, intent)).report });
    })
    .get('/proposals/:id{[0-9a-f]+}', async (context) =>
      context.json(proposalOf(await ownProposal(app, context.req.param('id'), bearerToken(context)))),
    )
    .delete('/proposals/:id{[0-9a-f]+}', async (context) => {
      const pull = await withdraw(app, await ownProposal(app, context.req.param('id'), bearerToken(context)));
      return context.json(proposalOf(pull), pull.state === 'closed' || pull.state === 'merged' ? 200 : 202);
    });
}

function idempotencyKey(context: Context): string | undefined {
  const key = context.req.header('idempotency-key');
  if (key === undefined || (key.length > 0 && key.length <= 255)) return key;
  throw new ProvisoError('bad-request', 'Idempotency-Key must have 1 to 255 characters');
}
