import { Hono } from 'hono';
import { addComment, commentsOn, CommentText, deleteComment, editComment, findComment } from '../comments.ts';
import type { Hub } from '../hub.ts';
import { commentPayload, reactionPayload } from '../payloads/discussion.ts';
import { findPull } from '../pulls.ts';
import { NewReaction, react } from '../reactions.ts';
import type { Issue } from '../records.ts';
import { type Api, type ApiEnv, bodyOf, pageOf } from './request.ts';

export function commentRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();
  const threadOf = (number: string): Issue =>
    hub.issues.find((issue) => String(issue.number) === number) ?? findPull(hub, number);

  routes.get('/issues/comments', (c) => {
    const comments = c.req.query('direction') === 'desc' ? hub.comments.toReversed() : hub.comments;
    return c.json(pageOf(c, comments).map((comment) => commentPayload(hub, comment)));
  });

  routes.get('/issues/comments/:id', (c) => c.json(commentPayload(hub, findComment(hub, c.req.param('id')))));

  routes.patch('/issues/comments/:id', async (c) => {
    const { body } = await bodyOf(c, CommentText);
    const comment = findComment(hub, c.req.param('id'));
    editComment(hub, c.get('account'), comment, body);
    return c.json(commentPayload(hub, comment));
  });

  routes.delete('/issues/comments/:id', (c) => {
    deleteComment(hub, c.get('account'), findComment(hub, c.req.param('id')));
    return c.body(null, 204);
  });

  routes.get('/issues/comments/:id/reactions', (c) =>
    c.json(pageOf(c, findComment(hub, c.req.param('id')).reactions).map(reactionPayload)),
  );

  routes.post('/issues/comments/:id/reactions', async (c) => {
    const { content } = await bodyOf(c, NewReaction);
    const { reaction, isNew } = react(hub, c.get('account'), findComment(hub, c.req.param('id')), content);
    return c.json(reactionPayload(reaction), isNew ? 201 : 200);
  });

  routes.get('/issues/:number/comments', (c) => {
    const since = Date.parse(c.req.query('since') ?? '') || 0;
    const comments = commentsOn(hub, threadOf(c.req.param('number'))).filter(
      (comment) => Date.parse(comment.updatedAt) >= since,
    );
    return c.json(pageOf(c, comments).map((comment) => commentPayload(hub, comment)));
  });

  routes.post('/issues/:number/comments', async (c) => {
    const pull = threadOf(c.req.param('number'));
    const { body } = await bodyOf(c, CommentText);
    return c.json(commentPayload(hub, addComment(hub, c.get('account'), pull, body)), 201);
  });

  return routes;
}
