import type { Hub } from '../hub.ts';
import type { Account, Pull, PullEvent } from '../records.ts';
import type { DeepPartial, Rest, Subset } from './published.ts';
import {
  forkPayload,
  type RepositoryPayload,
  repositoryPayload,
  type TeamPayload,
  teamPayload,
  type UserPayload,
  userPayload,
} from './repository.ts';
import { apiUrl, pullPath, webUrl } from './urls.ts';

type Side = Subset<
  Rest['pull-request']['head'],
  'ref' | 'sha',
  { label: string; user: UserPayload; repo: RepositoryPayload }
>;

type SharedWithIssue =
  'id' | 'number' | 'title' | 'body' | 'html_url' | 'created_at' | 'updated_at' | 'closed_at';

export type ListedPullPayload = Subset<
  Rest['pull-request-simple'],
  SharedWithIssue | 'node_id' | 'url' | 'merged_at' | 'draft',
  {
    state: Pull['state'];
    user: UserPayload;
    head: Side;
    base: Side;
    labels: { name: string }[];
    requested_reviewers: UserPayload[];
    requested_teams: TeamPayload[];
  }
>;

export type PullPayload = ListedPullPayload &
  Subset<Rest['pull-request'], 'merged', { merged_by: UserPayload | null }>;

export type IssuePayload = Subset<
  Rest['issue'],
  SharedWithIssue | 'url',
  {
    state: Pull['state'];
    user: UserPayload;
    pull_request: { url: string; html_url: string; merged_at: string | null };
  }
>;

export function listedPullPayload(hub: Hub, pull: Pull): ListedPullPayload {
  return {
    id: pull.id,
    node_id: `PR_${pull.id}`,
    number: pull.number,
    state: pull.state,
    draft: false,
    title: pull.title,
    body: pull.body,
    user: userPayload(pull.author),
    labels: labelPayloads(pull),
    requested_reviewers: pull.requestedReviewers.map(userPayload),
    requested_teams: pull.requestedTeams.map(teamPayload),
    head: sidePayload(hub, pull.head, pull.forkOwner),
    base: sidePayload(hub, pull.base),
    url: apiUrl(hub, `/pulls/${pull.number}`),
    html_url: webUrl(hub, pullPath(hub, pull)),
    created_at: pull.createdAt,
    updated_at: pull.updatedAt,
    closed_at: pull.closedAt,
    merged_at: pull.merge ? pull.closedAt : null,
  };
}

export function labelPayloads({ labels }: Pull): { name: string }[] {
  return labels.map((name) => ({ name }));
}

export function pullPayload(hub: Hub, pull: Pull): PullPayload {
  return {
    ...listedPullPayload(hub, pull),
    merged: pull.merge !== undefined,
    merged_by: pull.merge ? userPayload(pull.merge.by) : null,
  };
}

/** A pull request as comment events show it: an issue, with no head or base. */
export function issuePayload(hub: Hub, pull: Pull): IssuePayload {
  const {
    id,
    number,
    state,
    title,
    body,
    user,
    url,
    html_url,
    created_at,
    updated_at,
    closed_at,
    merged_at,
  } = listedPullPayload(hub, pull);
  return {
    id,
    number,
    state,
    title,
    body,
    user,
    html_url,
    created_at,
    updated_at,
    closed_at,
    url: apiUrl(hub, `/issues/${number}`),
    pull_request: { url, html_url, merged_at },
  };
}

export function eventPayload(hub: Hub, event: PullEvent): DeepPartial<Rest['issue-event']> {
  return {
    id: event.id,
    event: event.event,
    actor: userPayload(event.actor),
    commit_id: event.commit,
    commit_url: event.commit && apiUrl(hub, `/commits/${event.commit}`),
    created_at: event.createdAt,
  };
}

export function headLabel(hub: Hub, pull: Pull): string {
  return sidePayload(hub, pull.head, pull.forkOwner).label;
}

function sidePayload(hub: Hub, { ref, sha }: Pull['head'], forkOwner?: Account): Side {
  const repo = forkOwner ? forkPayload(hub, forkOwner) : repositoryPayload(hub);
  return { label: `${repo.owner.login}:${ref}`, ref, sha, user: repo.owner, repo };
}
