import { createHash } from 'node:crypto';
import type { Commit, Repository } from '../../git/repository.ts';
import { type Intent, titleOf } from '../../intent/intent.ts';
import { type Accepted, readTrailer, trailerFor } from '../../intent/trailer.ts';
import type { StoredProposal } from '../../store/pull-request.ts';
import type { App } from './app.ts';

const MOST_LATER_COMMITS = 100;

/** The commit of a proposal. With a second parent it brings a branch up to a new base, so that nothing is force-pushed. */
export function signedCommit(
  { settings }: App,
  repository: Repository,
  accepted: Accepted,
  tree: string,
  [parent, merged]: [Commit, Commit?],
): Promise<Commit> {
  const message = `${titleOf(accepted.intent)}\n\n${trailerFor(accepted, tree, settings.signingKey)}\n`;
  return repository.writeCommit(parent, [], message, tree, merged);
}

/** The latest commit of a branch that the app wrote for this proposal. GitHub, and not the store, is its record. */
export async function proposalOn(
  { settings }: App,
  repository: Repository,
  head: Commit,
  id: string,
): Promise<StoredProposal | undefined> {
  let commit: Commit | undefined = head;
  for (let depth = 0; commit && depth < MOST_LATER_COMMITS; depth++) {
    const accepted = readTrailer(commit, settings.signingKey);
    if (accepted?.id === id) return { ...accepted, commit: commit.sha };
    commit = await repository.findCommit(`${commit.sha}^`);
  }
  return undefined;
}

export function digestOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 20);
}

/** What was asked for, whatever was said about it. */
export function askedIn({ changes, escalate }: Intent): string {
  return digestOf(changes, escalate);
}
