import * as z from 'zod';
import { requireParticipant } from './accounts.ts';
import { markUpdated } from './comments.ts';
import type { Hub } from './hub.ts';
import { type Account, type Comment, type Reaction, timestamp } from './records.ts';

export const NewReaction = z.object({
  content: z.enum(['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes']),
});

/** GitHub sends no webhook for a reaction. */
export function react(
  hub: Hub,
  author: Account,
  comment: Comment,
  content: Reaction['content'],
): { reaction: Reaction; isNew: boolean } {
  requireParticipant(author);
  const earlier = comment.reactions.find((each) => each.author === author && each.content === content);
  if (earlier) return { reaction: earlier, isNew: false };
  const reaction = { id: hub.nextId(), author, content, createdAt: timestamp() };
  comment.reactions.push(reaction);
  if (hub.answers.reactionUpdatesComment) markUpdated(comment);
  return { reaction, isNew: true };
}
