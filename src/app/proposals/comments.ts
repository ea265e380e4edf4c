import * as z from 'zod';
import { Thread } from '../../github/comments.ts';
import { reviewsOf, rightsOf } from '../../github/people.ts';
import type { ReviewedItem } from '../../store/work-item.ts';
import { compareText } from '../../util/words.ts';
import type { Caller } from '../callers/authenticate.ts';

const MOST_COMMENTS = 20;
const MOST_AUTHORS = 20;

export const commentSchema = z.object({ login: z.string(), at: z.string(), text: z.string() });
export type PersonsComment = z.infer<typeof commentSchema>;

/** The latest comments and reviews, oldest first. Anyone may comment on a public repository, so a stranger's are left out. */
export async function commentsOn(
  { clone: { repo }, base }: Caller,
  { kind, number }: ReviewedItem,
): Promise<PersonsComment[]> {
  if (number === null) return [];
  const [comments, reviews] = await Promise.all([
    new Thread(repo, number).all(),
    kind === 'pull-request' ? reviewsOf(repo, number) : undefined,
  ]);
  const all = [
    ...comments.map(({ user, body, created_at: at }) => ({ user, body, at })),
    ...(reviews?.written ?? []).map(({ user, body, submittedAt: at }) => ({ user, body, at })),
  ]
    .flatMap(({ user, body, at }) =>
      user?.type === 'User' && body ? { login: user.login, at, text: body } : [],
    )
    .toSorted((a, b) => compareText(a.at, b.at));
  const authors = [...new Set(all.map(({ login }) => login).toReversed())].slice(0, MOST_AUTHORS);
  const trusted = await Promise.all(
    authors.map(async (login) => {
      const { canWrite, isApprover } = await rightsOf(repo, login, base.layout.config.policy.approvals);
      return canWrite || isApprover ? login : undefined;
    }),
  );
  return all.filter(({ login }) => trusted.includes(login)).slice(-MOST_COMMENTS);
}
