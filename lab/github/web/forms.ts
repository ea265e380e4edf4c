import { type Context, Hono, type Next } from 'hono';
import * as z from 'zod';
import { findCheckRun, requestCheckAction, rerequestCheckRun } from '../checks.ts';
import { addComment, CommentText } from '../comments.ts';
import { GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { mergePull, MergeRequest } from '../merge.ts';
import { findPull } from '../pulls.ts';
import type { Account, Pull } from '../records.ts';
import { validated } from '../rest/request.ts';
import { NewReview, submitReview } from '../reviews.ts';
import { switchViewer, viewerOf } from './viewer.ts';

const Session = z.object({ login: z.string() });
const CheckRequest = z.object({ identifier: z.string().optional() });

/** What the pages' buttons do: the same operations as the REST routes, as the chosen user. */
export function formRoutes(hub: Hub): Hono {
  const routes = new Hono();
  const root = `/${hub.repository}`;
  const pullIn = (c: Context): Pull => findPull(hub, c.req.param('number'));

  function form<Schema extends z.ZodType>(
    path: string,
    schema: Schema,
    act: (c: Context, viewer: Account, fields: z.infer<Schema>) => unknown,
  ): void {
    routes.post(path, sameOriginOnly, async (c) => {
      await act(c, viewerOf(hub, c), validated(schema, await c.req.parseBody()));
      const referer = c.req.header('referer');
      return c.redirect(referer?.startsWith(`${originOf(c)}/`) ? referer : '/', 303);
    });
  }

  form('/session', Session, (c, _, { login }) => switchViewer(hub, c, login));
  form(`${root}/pull/:number/comment`, CommentText, (c, viewer, { body }) =>
    addComment(hub, viewer, pullIn(c), body),
  );
  form(`${root}/pull/:number/review`, NewReview, (c, viewer, review) =>
    submitReview(hub, viewer, pullIn(c), review),
  );
  form(`${root}/pull/:number/merge`, MergeRequest, (c, viewer, request) =>
    mergePull(hub, viewer, pullIn(c), request),
  );
  form(`${root}/runs/:id/request`, CheckRequest, (c, viewer, { identifier }) => {
    const check = findCheckRun(hub, c.req.param('id'));
    if (identifier === undefined) rerequestCheckRun(hub, viewer, check);
    else requestCheckAction(hub, viewer, check, identifier);
  });
  return routes;
}

function originOf(c: Context): string {
  return new URL(c.req.url).origin;
}

async function sameOriginOnly(c: Context, next: Next): Promise<void> {
  if (c.req.header('origin') !== originOf(c)) {
    throw new GitHubError(403, "Forms are accepted only from the stand-in's own pages.");
  }
  await next();
}
