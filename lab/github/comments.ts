import * as z from 'zod';
import { requireAuthorOrWrite, requireParticipant } from './accounts.ts';
import { bodyTooLong, found, validationFailed } from './errors.ts';
import type { Hub } from './hub.ts';
import { commentPayload, plainIssuePayload } from './payloads/discussion.ts';
import { issuePayload } from './payloads/pulls.ts';
import { type Account, type Comment, type Issue, timestamp } from './records.ts';
import { type EventPayload, sendWebhook } from './webhooks.ts';

export const CommentText = z.object({ body: z.string() });

/** GitHub's error speaks of 65,536 characters, but this is the limit that it enforces. */
const MAX_BODY_BYTES = 262_144;

export function findComment(hub: Hub, id: string | undefined): Comment {
  return found(hub.comments.find((comment) => String(comment.id) === id));
}

export function commentsOn(hub: Hub, pull: Issue): Comment[] {
  return hub.comments.filter((comment) => comment.pull === pull);
}

export function addComment(hub: Hub, author: Account, pull: Issue, body: string): Comment {
  requireParticipant(author);
  checkBody(body);
  const now = timestamp();
  const comment = { id: hub.nextId(), pull, author, body, reactions: [], createdAt: now, updatedAt: now };
  hub.comments.push(comment);
  announce(hub, comment, author, { action: 'created' });
  return comment;
}

export function editComment(hub: Hub, actor: Account, comment: Comment, body: string): void {
  requireAuthorOrWrite(actor, comment.author);
  checkBody(body);
  const from = comment.body;
  if (body === from) return;
  comment.body = body;
  comment.editedAt = markUpdated(comment);
  announce(hub, comment, actor, { action: 'edited', changes: { body: { from } } });
}

export function markUpdated(comment: Comment): string {
  // Timestamps count whole seconds, and a test edits faster than any person.
  return (comment.updatedAt = timestamp(Math.max(Date.now(), Date.parse(comment.createdAt) + 1000)));
}

export function deleteComment(hub: Hub, actor: Account, comment: Comment): void {
  requireAuthorOrWrite(actor, comment.author);
  hub.comments = hub.comments.filter((each) => each !== comment);
  announce(hub, comment, actor, { action: 'deleted' });
}

function checkBody(body: string): void {
  if (body.trim() === '')
    throw validationFailed('IssueComment', { field: 'body', message: 'Body cannot be blank' });
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) throw bodyTooLong('IssueComment');
}

function announce(hub: Hub, comment: Comment, sender: Account, event: EventPayload<'issue_comment'>): void {
  comment.pull.updatedAt = timestamp();
  sendWebhook(hub, 'issue_comment', sender, {
    ...event,
    issue: 'head' in comment.pull ? issuePayload(hub, comment.pull) : plainIssuePayload(hub, comment.pull),
    comment: commentPayload(hub, comment),
  });
}
