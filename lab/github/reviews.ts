import { z } from 'zod';
import { requireParticipant } from './accounts.ts';
import { checkCommentBody } from './comments.ts';
import { validationFailed } from './errors.ts';
import type { Hub } from './hub.ts';
import { reviewPayload } from './payloads/discussion.ts';
import { listedPullPayload } from './payloads/pulls.ts';
import { type Account, type Pull, type Review, timestamp } from './records.ts';
import { sendWebhook } from './webhooks.ts';

export const NewReview = z.object({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']),
  body: z.string().default(''),
  commit_id: z.string().optional(),
});

const STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

export function reviewsOf(hub: Hub, pull: Pull): Review[] {
  return hub.reviews.filter((review) => review.pull === pull);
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
    throw validationFailed('PullRequestReview', { message: `Can not ${verb} your own pull request` });
  }
  if (event !== 'APPROVE' || body.trim() !== '') checkCommentBody('PullRequestReview', body);
  const commit = await hub.git.commitOf(commit_id ?? pull.head.sha);
  if (!commit) throw validationFailed('PullRequestReview', { field: 'commit_id', code: 'invalid' });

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
  sendWebhook(hub, 'pull_request_review', author, {
    action: 'submitted',
    // The state is upper case over REST and lower case in webhooks.
    review: { ...reviewPayload(hub, review), state: review.state.toLowerCase(), body: body || null },
    pull_request: listedPullPayload(hub, pull),
  });
  return review;
}
