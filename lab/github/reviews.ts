import * as z from 'zod';
import { requireParticipant, requireWrite } from './accounts.ts';
import { found, unprocessable } from './errors.ts';
import type { Hub } from './hub.ts';
import { reviewPayload } from './payloads/discussion.ts';
import { listedPullPayload } from './payloads/pulls.ts';
import { type Account, type Pull, type Review, timestamp } from './records.ts';
import { fulfilRequests } from './review-requests.ts';
import { sendWebhook } from './webhooks.ts';

export const NewReview = z.object({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']),
  body: z.string().default(''),
  commit_id: z.string().optional(),
});
export const Dismissal = z.object({ message: z.string().min(1) });

const STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

export function reviewsOf(hub: Hub, pull: Pull): Review[] {
  return hub.reviews.filter((review) => review.pull === pull);
}

export function findReview(hub: Hub, pull: Pull, id: string): Review {
  return found(reviewsOf(hub, pull).find((review) => String(review.id) === id));
}

export async function submitReview(
  hub: Hub,
  author: Account,
  pull: Pull,
  { event, body, commit_id }: z.infer<typeof NewReview>,
): Promise<Review> {
  requireParticipant(author);
  if (event !== 'COMMENT' && author === pull.author) {
    const verb = event === 'APPROVE' ? 'approve' : 'request changes on';
    throw unprocessable(`Can not ${verb} your own pull request`);
  }
  if (event !== 'APPROVE' && body.trim() === '') throw unprocessable('Body is required');
  if (body.length > 65_536) throw unprocessable('Body is too long (maximum is 65536 characters)');
  const commit = await hub.git.commitOf(commit_id ?? pull.head.sha);
  if (!commit) throw unprocessable('The commitOID is not part of the pull request');

  const review = {
    id: hub.nextId(),
    pull,
    author,
    state: STATES[event],
    body,
    commit,
    createdAt: timestamp(),
  };
  hub.reviews.push(review);
  pull.updatedAt = review.createdAt;
  fulfilRequests(pull, author);
  sendWebhook(hub, 'pull_request_review', author, {
    action: 'submitted',
    // The state is upper case over REST and lower case in webhooks.
    review: { ...reviewPayload(hub, review), state: review.state.toLowerCase(), body: body || null },
    pull_request: listedPullPayload(hub, pull),
  });
  return review;
}

export function dismissReview(hub: Hub, actor: Account, review: Review): void {
  requireWrite(actor);
  if (review.state === 'COMMENTED' || review.state === 'DISMISSED') {
    throw unprocessable(`Can not dismiss a ${review.state.toLowerCase()} pull request review`);
  }
  review.state = 'DISMISSED';
  sendWebhook(hub, 'pull_request_review', actor, {
    action: 'dismissed',
    review: { ...reviewPayload(hub, review), state: 'dismissed', body: review.body || null },
    pull_request: listedPullPayload(hub, review.pull),
  });
}
