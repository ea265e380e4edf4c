import { crc32 } from 'node:zlib';
import { shortRef } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import type { Run } from '../records.ts';
import type { Rest, Subset } from './published.ts';
import { type RepositoryPayload, repositoryPayload, type UserPayload, userPayload } from './repository.ts';
import { apiUrl, runPath, webUrl } from './urls.ts';

export type RunPayload = Subset<
  Rest['workflow-run'],
  | 'id'
  | 'name'
  | 'display_title'
  | 'path'
  | 'event'
  | 'workflow_id'
  | 'run_number'
  | 'run_attempt'
  | 'head_branch'
  | 'head_sha'
  | 'url'
  | 'html_url'
  | 'created_at'
  | 'updated_at',
  {
    status: Run['status'];
    conclusion: Run['conclusion'];
    actor: UserPayload;
    triggering_actor: UserPayload;
    repository: Omit<RepositoryPayload, 'default_branch' | 'clone_url'>;
  }
>;

export function workflowId(path: string): number {
  return crc32(path);
}

export function runPayload(hub: Hub, run: Run): RunPayload {
  const { default_branch: _branch, clone_url: _url, ...repository } = repositoryPayload(hub);
  return {
    id: run.id,
    name: run.workflowName,
    display_title: run.title,
    path: run.workflowPath,
    event: 'workflow_dispatch',
    workflow_id: workflowId(run.workflowPath),
    run_number: run.number,
    run_attempt: run.attempt,
    head_branch: shortRef(run.ref),
    head_sha: run.sha,
    status: run.status,
    conclusion: run.conclusion,
    actor: userPayload(run.actor),
    triggering_actor: userPayload(run.actor),
    repository,
    url: apiUrl(hub, `/actions/runs/${run.id}`),
    html_url: webUrl(hub, runPath(hub, run.id)),
    created_at: run.createdAt,
    updated_at: run.updatedAt,
  };
}
