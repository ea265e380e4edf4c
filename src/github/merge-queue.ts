import { objectAt, stringAt } from '../util/json.ts';
import type { Repo } from './github.ts';
import { query } from './graphql.ts';
import { MERGE_QUEUE_LOGIN } from './pulls.ts';
import { pushesTo } from './pushes.ts';

const ENTRY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { mergeQueueEntry { headCommit { oid } baseCommit { oid } } } }
}`;

/** Whether the merge queue itself put this commit on this branch, for this pull request and on this base. */
export async function isMadeByQueue(
  repo: Repo,
  branch: string,
  { number, head, base }: { number: number; head: string; base: string },
): Promise<boolean> {
  const pushes = (await pushesTo(repo, branch)).filter(({ after }) => after === head);
  if (pushes.length > 0) return pushes.some(({ by }) => by === MERGE_QUEUE_LOGIN);
  // The activity lags, and may leave the queue's branches out.
  const pull = objectAt(await query(repo, ENTRY, { ...repo.at, number }), 'repository', 'pullRequest');
  const commitAt = (field: string): string | undefined => stringAt(pull, 'mergeQueueEntry', field, 'oid');
  return commitAt('headCommit') === head && commitAt('baseCommit') === base;
}
