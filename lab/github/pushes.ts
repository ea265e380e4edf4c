import { requireWrite } from './accounts.ts';
import { GitHubError } from './errors.ts';
import { listChanges } from './git/history.ts';
import { branchRef, NO_COMMIT } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { pushedCommitPayload } from './payloads/history.ts';
import { closePull, moveHead } from './pulls.ts';
import { refusalOf } from './push-rules.ts';
import { type Account, type Activity, timestamp } from './records.ts';
import { type EventPayload, sendWebhook } from './webhooks.ts';

/** GitHub's is 2,048. */
const MAX_COMMITS_IN_EVENT = 20;

/** Tells pull requests, listeners and the app of every ref that has moved. The caller holds the lock. */
export async function announcePushes(hub: Hub, pusher: Account): Promise<void> {
  const known = hub.announcedRefs;
  const touched = [...hub.git.touched].filter((ref) => /^refs\/(heads|tags)\//.test(ref)).toSorted();
  hub.git.touched.clear();
  const oldTip = known.get(branchRef(hub.git.defaultBranch));
  for (const ref of touched) {
    const before = known.get(ref) ?? NO_COMMIT;
    const after = (await hub.git.read(ref)) ?? NO_COMMIT;
    if (before === after) continue;
    known.set(ref, after);
    const type = await activityOf(hub, before, after);
    const isListed =
      hub.answers.listsQueueBranches || pusher.kind !== 'app' || !ref.includes('/gh-readonly-queue/');
    if (isListed)
      hub.activities.push({
        id: hub.nextId(),
        type,
        ref,
        before,
        after,
        actor: pusher,
        createdAt: timestamp(),
      });
    await updatePulls(hub, pusher, ref, before, after);
    if (hub.deliveries.url !== undefined) {
      const event = await pushEvent(
        hub,
        before,
        after,
        before === NO_COMMIT ? oldTip : before,
        type === 'force_push',
      );
      sendWebhook(hub, 'push', pusher, { ref, pusher: { name: pusher.login }, ...event });
    }
    for (const listener of hub.pushListeners) listener(ref, after);
  }
  await followForks(hub);
}

async function activityOf(hub: Hub, before: string, after: string): Promise<Activity['type']> {
  if (before === NO_COMMIT) return 'branch_creation';
  if (after === NO_COMMIT) return 'branch_deletion';
  if (hub.pulls.some(({ merge }) => merge?.sha === after)) return 'pr_merge';
  return (await hub.git.contains(after, before)) ? 'push' : 'force_push';
}

export async function deleteRef(hub: Hub, actor: Account, ref: string): Promise<void> {
  requireWrite(actor);
  if (ref === branchRef(hub.git.defaultBranch))
    throw new GitHubError(422, 'Cannot delete the default branch');
  await moveRef(hub, actor, ref, NO_COMMIT, 'delete');
}

export function moveRef(
  hub: Hub,
  actor: Account,
  ref: string,
  sha: string,
  how: 'create' | 'forward' | 'force' | 'delete',
): Promise<void> {
  return hub.exclusively(async () => {
    requireWrite(actor);
    const old = await hub.git.read(ref);
    if (ref.startsWith('refs/pull/')) throw new GitHubError(422, 'refs/pull/* is read-only.');
    if ((how === 'create') !== (old === undefined))
      throw new GitHubError(422, `Reference ${old ? 'already exists' : 'does not exist'}`);
    if (how !== 'delete' && !(await hub.git.commitOf(sha)))
      throw new GitHubError(422, 'Object does not exist');
    if (old && how === 'forward' && !(await hub.git.contains(sha, old)))
      throw new GitHubError(422, 'Update is not a fast forward');
    const refusal = await refusalOf(hub, actor, { ref, before: old ?? NO_COMMIT, after: sha });
    const reasons = refusal.filter((line) => line.startsWith('- ')).map((line) => line.slice(2));
    if (refusal.length > 0)
      throw new GitHubError(422, ['Repository rule violations found', ...reasons].join('\n\n'));
    await hub.git.setRef(ref, sha);
    await announcePushes(hub, actor);
  });
}

async function updatePulls(
  hub: Hub,
  pusher: Account,
  ref: string,
  before: string,
  sha: string,
): Promise<void> {
  let gained: string | undefined;
  const gains = async (commit: string): Promise<boolean> =>
    (gained ??= await hub.git.output([
      'rev-list',
      sha,
      ...(before === NO_COMMIT ? [] : [`^${before}`]),
    ])).includes(commit);
  for (const pull of hub.pulls.filter(({ state }) => state === 'open')) {
    const isHead = !pull.forkOwner && ref === branchRef(pull.head.ref);
    if (!isHead && ref !== branchRef(pull.base.ref)) continue;
    if (sha === NO_COMMIT) closePull(hub, pusher, pull);
    else if (isHead && sha !== pull.head.sha) await moveHead(hub, pusher, pull, sha);
    else if (!isHead && (await gains(pull.head.sha))) closePull(hub, pusher, pull, sha);
  }
}

/** The app is not installed on a fork, so it hears of a push there only through the pull request. */
async function followForks(hub: Hub): Promise<void> {
  for (const pull of hub.pulls) {
    if (pull.state === 'closed' || !pull.forkOwner) continue;
    const tip = await hub.git.forkTip(pull.forkOwner.login, pull.head.ref);
    if (tip === undefined) closePull(hub, pull.forkOwner, pull);
    else if (tip !== pull.head.sha) await moveHead(hub, pull.forkOwner, pull, tip);
  }
}

async function pushEvent(
  hub: Hub,
  before: string,
  after: string,
  seen: string | undefined,
  forced: boolean,
): Promise<EventPayload<'push'>> {
  const created = before === NO_COMMIT;
  const deleted = after === NO_COMMIT;
  const selection = [`--max-count=${MAX_COMMITS_IN_EVENT}`, after, ...(seen ? [`^${seen}`] : [])];
  const commits = (deleted ? [] : await listChanges(hub.git, selection)).map(pushedCommitPayload);
  return { before, after, created, deleted, forced, commits, head_commit: commits.at(-1) ?? null };
}
