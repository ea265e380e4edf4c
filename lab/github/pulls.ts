import * as z from 'zod';
import { requireAuthorOrWrite, requireParticipant } from './accounts.ts';
import { bodyTooLong, found, type GitHubError, validationFailed } from './errors.ts';
import type { Hub } from './hub.ts';
import { headLabel, pullPayload } from './payloads/pulls.ts';
import { type Account, type Pull, type PullEvent, timestamp } from './records.ts';
import { type EventPayload, sendWebhook } from './webhooks.ts';

const title = z.string().min(1).max(256);
const body = z.string().nullish();
export const NewPull = z.object({ title, body, head: z.string(), base: z.string() });
export const PullChange = z.object({
  title: title.optional(),
  body,
  base: z.string().optional(),
  state: z.enum(['open', 'closed']).optional(),
});

const MAX_BODY_CODE_POINTS = 65_536;

export function findPull(hub: Hub, number: string | undefined): Pull {
  return found(hub.pulls.find((pull) => String(pull.number) === number));
}

/** The commit from which the pull request's diff starts. */
export async function forkPoint(hub: Hub, pull: Pull): Promise<string> {
  return (await hub.git.mergeBase(await baseTip(hub, pull), pull.head.sha)) ?? pull.base.sha;
}

export async function baseTip(hub: Hub, pull: Pull): Promise<string> {
  return (pull.state === 'open' ? await hub.git.tip(pull.base.ref) : undefined) ?? pull.base.sha;
}

export function openPull(hub: Hub, author: Account, input: z.infer<typeof NewPull>): Promise<Pull> {
  return hub.exclusively(async () => {
    requireParticipant(author);
    checkBodySize(input.body);
    const { headRef, forkOwner } = parseHead(hub, input.head);
    const now = timestamp();
    const pull: Pull = {
      ...(await comparableSides(hub, forkOwner, headRef, input.base)),
      forkOwner,
      id: hub.nextId(),
      number: hub.pulls.length + hub.issues.length + 1,
      author,
      title: input.title,
      body: input.body || null,
      state: 'open',
      merge: undefined,
      requestedReviewers: [],
      requestedTeams: [],
      labels: [],
      events: [],
      createdAt: now,
      updatedAt: now,
      closedAt: null,
    };
    await publishHead(hub, pull);
    hub.pulls.push(pull);
    announcePull(hub, pull, author, { action: 'opened' });
    return pull;
  });
}

export function changePull(
  hub: Hub,
  actor: Account,
  pull: Pull,
  change: z.infer<typeof PullChange>,
): Promise<void> {
  return hub.exclusively(async () => {
    requireAuthorOrWrite(actor, pull.author);
    checkBodySize(change.body);
    const baseRef = change.base ?? pull.base.ref;
    const retargeted = baseRef !== pull.base.ref;
    const reopened = change.state === 'open' && pull.state === 'closed';
    if (reopened && pull.merge) throw refusal('state cannot be changed. The pull request has been merged.');
    if (retargeted && pull.state === 'closed') {
      throw refusal('Cannot change the base branch of a closed pull request.');
    }

    const before = { ...pull };
    if (retargeted || reopened) {
      Object.assign(pull, await comparableSides(hub, pull.forkOwner, pull.head.ref, baseRef));
      await publishHead(hub, pull);
    }
    pull.title = change.title ?? pull.title;
    if (change.body !== undefined) pull.body = change.body || null;
    const changes = {
      ...(pull.title !== before.title && { title: { from: before.title } }),
      ...(pull.body !== before.body && { body: { from: before.body ?? '' } }),
      ...(retargeted && { base: { ref: { from: before.base.ref }, sha: { from: before.base.sha } } }),
    };
    if (Object.keys(changes).length > 0) announcePull(hub, pull, actor, { action: 'edited', changes });

    if (reopened) {
      pull.state = 'open';
      pull.closedAt = null;
      recordEvent(hub, pull, actor, 'reopened');
      announcePull(hub, pull, actor, { action: 'reopened' });
    } else if (change.state === 'closed' && pull.state === 'open') {
      closePull(hub, actor, pull);
    }
  });
}

export function closePull(hub: Hub, actor: Account, pull: Pull, mergeCommit?: string): void {
  pull.state = 'closed';
  pull.closedAt = timestamp();
  delete pull.queued;
  if (mergeCommit) {
    pull.merge = { sha: mergeCommit, by: actor };
    recordEvent(hub, pull, actor, 'merged', mergeCommit);
  }
  recordEvent(hub, pull, actor, 'closed');
  announcePull(hub, pull, actor, { action: 'closed' });
}

export async function moveHead(hub: Hub, pusher: Account, pull: Pull, after: string): Promise<void> {
  const before = pull.head.sha;
  pull.base.sha = await baseTip(hub, pull);
  pull.head.sha = after;
  await publishHead(hub, pull);
  announcePull(hub, pull, pusher, { action: 'synchronize', before, after });
}

export function recordEvent(
  hub: Hub,
  pull: Pull,
  actor: Account,
  event: PullEvent['event'],
  commit?: string,
): void {
  pull.events.push({ id: hub.nextId(), event, actor, commit: commit ?? null, createdAt: timestamp() });
}

/** `branch` or `owner:branch`, where any other owner than the repository's means a fork. */
function parseHead(hub: Hub, head: string): { headRef: string; forkOwner: Account | undefined } {
  const [, login = hub.accounts.owner.login, headRef = ''] = /^(?:([^:]+):)?(.*)$/.exec(head) ?? [];
  if (login === hub.accounts.owner.login) return { headRef, forkOwner: undefined };
  const forkOwner = hub.accounts.collaborator(login);
  if (!forkOwner) throw validationFailed('PullRequest', { field: 'head', code: 'invalid' });
  return { headRef, forkOwner };
}

async function comparableSides(
  hub: Hub,
  forkOwner: Account | undefined,
  headRef: string,
  baseRef: string,
): Promise<Pick<Pull, 'head' | 'base'>> {
  const [head, base] = await Promise.all([
    forkOwner ? hub.git.forkTip(forkOwner.login, headRef) : hub.git.tip(headRef),
    hub.git.tip(baseRef),
  ]);
  if (!head || !base)
    throw validationFailed('PullRequest', { field: head ? 'base' : 'head', code: 'invalid' });
  const twin = hub.pulls.find(
    (pull) =>
      pull.state === 'open' &&
      pull.forkOwner === forkOwner &&
      pull.head.ref === headRef &&
      pull.base.ref === baseRef,
  );
  if (twin) throw refusal(`A pull request already exists for ${headLabel(hub, twin)}.`);
  const shared = await hub.git.mergeBase(base, head);
  if (!shared) throw refusal(`The ${headRef} branch has no history in common with ${baseRef}`);
  if (shared === head) throw refusal(`No commits between ${baseRef} and ${headRef}`);
  return { head: { ref: headRef, sha: head }, base: { ref: baseRef, sha: base } };
}

function publishHead(hub: Hub, pull: Pull): Promise<void> {
  return hub.git.setPullRef(pull.number, pull.head.sha);
}

export function announcePull(
  hub: Hub,
  pull: Pull,
  sender: Account,
  event: EventPayload<'pull_request'>,
): void {
  pull.updatedAt = timestamp();
  // Webhooks keep `merge_commit_sha`, which the newest REST version dropped.
  const pull_request = { ...pullPayload(hub, pull), merge_commit_sha: pull.merge?.sha ?? null };
  sendWebhook(hub, 'pull_request', sender, { ...event, number: pull.number, pull_request });
}

function checkBodySize(text: string | null | undefined): void {
  if (Array.from(text ?? '').length > MAX_BODY_CODE_POINTS) throw bodyTooLong('Issue');
}

function refusal(message: string): GitHubError {
  return validationFailed('PullRequest', { message });
}
