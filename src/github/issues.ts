import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

export interface Issue {
  number: number;
  url: string;
  state: 'open' | 'closed';
}

function issueOf({
  number,
  html_url: url,
  state,
}: {
  number: number;
  html_url: string;
  state: string;
}): Issue {
  return { number, url, state: state === 'open' ? 'open' : 'closed' };
}

/** Gives undefined if the issue has been deleted. */
export async function getIssue({ api, at }: Repo, number: number): Promise<Issue | undefined> {
  const reply = await api.issues.get({ ...at, issue_number: number }).catch(ignoring(404, 410));
  return reply && issueOf(reply.data);
}

/** Opens the app's one issue for this id. It is looked for first, since an earlier try may have arrived. */
export async function openIssue(
  { api, at, botLogin }: Repo,
  id: string,
  { title, body }: { title: string; body: string },
): Promise<Issue> {
  const marker = `<!-- proviso:ticket ${id} -->`;
  const { data } = await api.issues.listForRepo({ ...at, creator: botLogin, state: 'all', per_page: 100 });
  const own = data.find((issue) => !issue.pull_request && issue.body?.endsWith(marker));
  return issueOf(own ?? (await api.issues.create({ ...at, title, body: `${body}\n\n${marker}` })).data);
}

export async function closeIssue({ api, at }: Repo, number: number): Promise<void> {
  await api.issues.update({ ...at, issue_number: number, state: 'closed' });
}
