import type { Hub } from '../hub.ts';
import type { Comment, Issue, Reaction, Review } from '../records.ts';
import type { Rest, Subset } from './published.ts';
import type { IssuePayload } from './pulls.ts';
import { type AppPayload, appPayload, type UserPayload, userPayload } from './repository.ts';
import { apiUrl, pullPath, webUrl } from './urls.ts';

export type CommentPayload = Subset<
  Rest['issue-comment'],
  'id' | 'node_id' | 'body' | 'url' | 'html_url' | 'issue_url' | 'created_at' | 'updated_at',
  { user: UserPayload; performed_via_github_app: AppPayload | null }
>;

export type ReviewPayload = Subset<
  Rest['pull-request-review'],
  'id' | 'body' | 'state' | 'html_url' | 'pull_request_url' | 'submitted_at',
  { user: UserPayload; commit_id: string }
>;

export type ReactionPayload = Subset<
  Rest['reaction'],
  'id' | 'content' | 'created_at',
  { user: UserPayload }
>;

export function reactionPayload({ id, content, author, createdAt }: Reaction): ReactionPayload {
  return { id, content, user: userPayload(author), created_at: createdAt };
}

export function plainIssuePayload(hub: Hub, issue: Issue): Omit<IssuePayload, 'pull_request'> {
  const { id, number, state, title, body } = issue;
  return {
    id,
    number,
    state,
    title,
    body,
    user: userPayload(issue.author),
    url: apiUrl(hub, `/issues/${number}`),
    html_url: webUrl(hub, pullPath(hub, issue)),
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
  };
}

export function commentPayload(hub: Hub, comment: Comment): CommentPayload {
  return {
    id: comment.id,
    node_id: `IC_${comment.id}`,
    body: comment.body,
    user: userPayload(comment.author),
    performed_via_github_app: comment.author.kind === 'app' ? appPayload(hub) : null,
    url: apiUrl(hub, `/issues/comments/${comment.id}`),
    html_url: webUrl(hub, `${pullPath(hub, comment.pull)}#issuecomment-${comment.id}`),
    issue_url: apiUrl(hub, `/issues/${comment.pull.number}`),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}

export function reviewPayload(hub: Hub, review: Review): ReviewPayload {
  return {
    id: review.id,
    body: review.body,
    state: review.state,
    user: userPayload(review.author),
    commit_id: review.commit,
    html_url: webUrl(hub, `${pullPath(hub, review.pull)}#pullrequestreview-${review.id}`),
    pull_request_url: apiUrl(hub, `/pulls/${review.pull.number}`),
    submitted_at: review.createdAt,
  };
}
