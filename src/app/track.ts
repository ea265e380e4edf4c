import { remoteBranches } from '../git/remote.ts';
import type { Comment, Thread } from '../github/comments.ts';
import { ignoring } from '../github/faults.ts';
import type { Repo } from '../github/github.ts';
import { isMadeByQueue } from '../github/merge-queue.ts';
import { commandsOrAttemptsIn } from '../intent/command.ts';
import { idOfBranch } from '../intent/branch.ts';
import { redact } from '../redact/redact.ts';
import type { CommandEvent, StoredEvent } from '../store/events.ts';
import type { App } from './app.ts';

export interface Named {
  id: number;
  fullName: string;
}

export const MERGE_QUEUE_BRANCHES = 'gh-readonly-queue/';

/** Returns the id of a pull request's work item, and makes one if there is none. A fork has no `ownBranch`. */
export async function track(
  { store: { workItems } }: App,
  repository: Named,
  number: number,
  ownBranch: string | null,
): Promise<string> {
  const known = await workItems.idOf(repository.id, number, ownBranch);
  if (known !== undefined) return known;
  const item = {
    kind: 'pull-request',
    repositoryId: repository.id,
    repository: repository.fullName,
    branch: ownBranch,
    number,
    // A store that was lost may have written a pass.
    checkMayBeGreen: true,
  } as const;
  // A proposal that the store has lost keeps its id.
  for (const wanted of [idOfBranch(ownBranch ?? '') ?? [], `pull-${repository.id}-${number}`].flat())
    await workItems.add({ ...item, id: wanted });
  const id = await workItems.idOf(repository.id, number, ownBranch);
  if (id === undefined) throw new Error(`pull request ${number} could not be stored`);
  return id;
}

/** Makes a work item for each merge group. Each branch is named after its base branch, its pull request and the commit that it builds on. */
export async function trackGroups({ store, log }: App, repo: Repo): Promise<void> {
  for (const [branch, head] of await remoteBranches(repo.remote, MERGE_QUEUE_BRANCHES)) {
    const [, baseBranch, number, base] =
      /^(.+)\/pr-(\d+)-([\da-f]+)$/.exec(branch.slice(MERGE_QUEUE_BRANCHES.length)) ?? [];
    if (!baseBranch || !base) continue;
    const id = `group-${repo.id}-${head}`;
    if (await store.workItems.get(id)) continue;
    // Anyone with write access can push such a branch, and name a base against which their commit changes nothing.
    if (!(await isMadeByQueue(repo, branch, { number: Number(number), head, base }))) {
      log.warn(
        { repository: repo.fullName, branch },
        "GitHub does not show this branch as the merge queue's, so it gets no check",
      );
      continue;
    }
    const isNew = await store.workItems.add({
      kind: 'merge-group',
      id,
      repositoryId: repo.id,
      repository: repo.fullName,
      mergeGroup: { number: Number(number), head, base, baseBranch },
    });
    if (isNew) await store.queue.now(id);
  }
}

export function commandEventsIn({
  id,
  user,
  body = '',
}: Pick<Comment, 'id' | 'user' | 'body'>): CommandEvent[] {
  if (user?.type !== 'User') return [];
  return commandsOrAttemptsIn(body).map(({ name, rest }, index) => ({
    key: `${id}.${index}`,
    type: 'command',
    login: user.login,
    commentId: id,
    name: redact(name),
    rest: redact(rest),
  }));
}

export async function commandsOn(thread: Thread, since = 0): Promise<CommandEvent[]> {
  const comments = (await thread.all().catch(ignoring(404, 410))) ?? [];
  return comments.filter(({ created_at }) => Date.parse(created_at) >= since).flatMap(commandEventsIn);
}

/** A work item's events, once the new commands in its thread have been added. */
export async function eventsWith(
  { store: { events } }: App,
  id: string,
  thread: Thread,
): Promise<StoredEvent[]> {
  const [stored, commands] = await Promise.all([events.of(id), commandsOn(thread)]);
  const known = new Set(stored.map(({ key }) => key));
  const missed = commands.filter(({ key }) => !known.has(key));
  for (const { key, ...event } of missed)
    await events.add(id, key, { ...event, isEdited: await thread.wasEdited(event.commentId) });
  return missed.length === 0 ? stored : events.of(id);
}

export function isWaitingCommand({ event, isHandled }: StoredEvent): boolean {
  return event.type === 'command' && !isHandled;
}
