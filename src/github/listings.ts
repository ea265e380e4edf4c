import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';
import { pullOf, type RemotePull } from './pulls.ts';

// A first page's address never changes, so that GitHub answers "not modified", which costs nothing.
const LATEST_FIRST = { state: 'all', sort: 'updated', direction: 'desc', per_page: 30 } as const;

export interface Dated {
  /** When it was last updated, by GitHub's clock, which counts whole seconds. */
  at: number;
}

export interface ListedIssue extends Dated {
  number: number;
  url: string;
  isOpen: boolean;
  body: string;
}

/** Reads a listing that has the latest first, as far back as `since`, or until it has `enough`. */
export async function backTo<Raw, Item extends Dated>(
  since: number,
  pages: AsyncIterable<{ data: Raw[] }>,
  read: (raw: Raw) => Item,
  enough = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const { data } of pages) {
    items.push(...data.map(read));
    if (items.length >= enough || items.some(({ at }) => at < since)) break;
  }
  return items.filter(({ at }) => at >= since);
}

/** A push, a comment, a review, a new base and a close all update a pull request. */
export function pullsUpdatedSince(repo: Repo, since: number): Promise<(RemotePull & Dated)[]> {
  const pages = repo.api.paginate.iterator(repo.api.pulls.list, { ...repo.at, ...LATEST_FIRST });
  return backTo(since, pages, (data) => ({ ...pullOf(repo, data), at: Date.parse(data.updated_at) }));
}

export function openPulls(repo: Repo): Promise<RemotePull[]> {
  return repo.api.paginate(repo.api.pulls.list, { ...repo.at, state: 'open', per_page: 100 }, ({ data }) =>
    data.map((one) => pullOf(repo, one)),
  );
}

export async function ownIssuesUpdatedSince(
  { api, at, botLogin }: Repo,
  since: number,
): Promise<ListedIssue[]> {
  const pages = api.paginate.iterator(api.issues.listForRepo, { ...at, ...LATEST_FIRST, creator: botLogin });
  const listed = await backTo(since, pages, (issue) => ({
    number: issue.number,
    url: issue.html_url,
    isOpen: issue.state === 'open',
    body: issue.body ?? '',
    at: Date.parse(issue.updated_at),
    isPull: issue.pull_request !== undefined,
  })).catch(ignoring(403, 404, 410));
  return listed?.filter(({ isPull }) => !isPull) ?? [];
}

/** When the app last wrote a comment before `end`, if that is among the repository's latest. */
export async function lastOwnComment({ api, at, botLogin }: Repo, end: number): Promise<number | undefined> {
  const latest = { sort: 'created', direction: 'desc', per_page: 100 } as const;
  const reply = await api.issues.listCommentsForRepo({ ...at, ...latest }).catch(ignoring(403, 404, 410));
  const own = reply?.data.find(
    ({ user, created_at }) => user?.login === botLogin && Date.parse(created_at) <= end,
  );
  return own && Date.parse(own.created_at);
}
