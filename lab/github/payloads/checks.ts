import type { Hub } from '../hub.ts';
import type { CheckRun } from '../records.ts';
import type { Rest, Subset } from './published.ts';
import { type AppPayload, appPayload } from './repository.ts';
import { apiUrl, checkRunPath, webUrl } from './urls.ts';

export type CheckRunPayload = Subset<
  Rest['check-run'],
  'id' | 'name' | 'head_sha' | 'conclusion' | 'url' | 'completed_at' | 'pull_requests',
  {
    status: CheckRun['status'];
    external_id: string;
    details_url: string;
    html_url: string;
    started_at: string;
    output: CheckRun['output'] & { annotations_count: number };
    app: AppPayload;
  }
>;

export function checkRunPayload(hub: Hub, check: CheckRun): CheckRunPayload {
  const page = webUrl(hub, checkRunPath(hub, check.id));
  const repo = { id: hub.repositoryId, name: hub.name, url: apiUrl(hub) };
  return {
    id: check.id,
    name: check.name,
    head_sha: check.headSha,
    status: check.status,
    conclusion: check.conclusion,
    external_id: check.externalId,
    details_url: check.detailsUrl ?? page,
    url: apiUrl(hub, `/check-runs/${check.id}`),
    html_url: page,
    started_at: check.startedAt,
    completed_at: check.completedAt,
    output: { ...check.output, annotations_count: 0 },
    app: appPayload(hub),
    pull_requests: hub.pulls
      // GitHub leaves out pull requests from forks.
      .filter((pull) => pull.state === 'open' && !pull.forkOwner && pull.head.sha === check.headSha)
      .map(({ id, number, head, base }) => ({
        id,
        number,
        url: apiUrl(hub, `/pulls/${number}`),
        head: { ...head, repo },
        base: { ...base, repo },
      })),
  };
}
