import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

const MARKER = '<!-- proviso:card v1 -->';

/** Makes the one card say this, and returns its id. It is read first: a person may have edited or deleted it. */
export async function publishCard(
  repo: Repo,
  number: number,
  knownId: number | undefined,
  markdown: string,
): Promise<number> {
  const { api, at } = repo;
  const body = `${markdown}\n\n${MARKER}`;
  const known =
    knownId === undefined
      ? undefined
      : await api.issues.getComment({ ...at, comment_id: knownId }).catch(ignoring(404));
  const card = known?.data ?? (await findCard(repo, number));
  if (!card) return (await api.issues.createComment({ ...at, issue_number: number, body })).data.id;
  if (card.body !== body) await api.issues.updateComment({ ...at, comment_id: card.id, body });
  return card.id;
}

// Anyone can copy the marker, but not the author.
async function findCard(
  { api, at, botLogin }: Repo,
  number: number,
): Promise<{ id: number; body?: string } | undefined> {
  const comments = await api.paginate(api.issues.listComments, {
    ...at,
    issue_number: number,
    per_page: 100,
  });
  return comments.find(({ user, body }) => user?.login === botLogin && body?.endsWith(MARKER));
}
