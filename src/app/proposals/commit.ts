import type { Commit, Repository } from '../../git/repository.ts';
import { setBranch, signedCopy } from '../../github/commits.ts';
import { requiresSignedCommits } from '../../github/rules.ts';
import { type Intent, titleOf } from '../../intent/intent.ts';
import { type Accepted, readTrailer, trailerFor } from '../../intent/trailer.ts';
import { jsonDigest } from '../../util/digest.ts';
import { branchOf } from '../../intent/branch.ts';
import type { StoredProposal } from '../../store/work-item.ts';
import type { App, Clone } from '../app.ts';

const MOST_LATER_COMMITS = 100;

/**
 * Puts a proposal's commit on its branch, which is new or else at the first parent, and gives the commit's id.
 * With a second parent it brings the branch up to a new base, so that nothing is force-pushed.
 */
export async function pushProposal(
  { settings }: App,
  { repo, mirror }: Clone,
  accepted: Accepted,
  tree: string,
  [parent, merged]: [Commit, Commit?],
): Promise<string> {
  const [branch, isNew] = [branchOf(accepted.id), accepted.command === null];
  const message = `${titleOf(accepted.intent)}\n\n${trailerFor(accepted, tree, settings.signingKey)}\n`;
  const [commit, mustBeSigned] = await Promise.all([
    mirror.repository.writeCommit(parent, [], message, tree, merged),
    requiresSignedCommits(repo, repo.defaultBranch),
  ]);
  if (mustBeSigned) await mirror.stage(commit);
  const sha = mustBeSigned ? await signedCopy(repo, commit) : commit.sha;
  await (
    mustBeSigned ? setBranch(repo, branch, sha, isNew) : mirror.push(branch, commit, isNew ? '' : parent.sha)
  ).catch(async (error: unknown) => {
    // It may have arrived although its answer did not.
    if ((await mirror.branches(branch)).get(branch) !== sha) throw error;
  });
  return sha;
}

/** The latest commit of a branch that the app wrote for this proposal. The commit is the durable record, and the store only a copy. */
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
  return jsonDigest(parts).slice(0, 20);
}

/** A digest of what an intent asks for, without its title, rationale and evidence. */
export function askedIn({ changes, escalate }: Intent): string {
  return digestOf(changes, escalate);
}
