import maxSatisfying from 'semver/ranges/max-satisfying.js';
import { quoted } from '../util/words.ts';
import { unavailable } from './address.ts';
import { type Fetched, FLOATING_MILLISECONDS, remembered } from './remembered.ts';

export interface Resolution {
  commit: string;
  /** The full name of the branch or tag. It is absent for a commit that was named by its id. */
  ref?: string;
}

export function isCommitId(revision: string): boolean {
  return /^(?:[\da-f]{40}|[\da-f]{64})$/.test(revision);
}

/** The commit of each ref in a list such as `git ls-remote` prints. An annotated tag gives its commit. */
export function refsIn(listing: string): Map<string, string> {
  const lines = listing.matchAll(/^([\da-f]{40,64})\s+(\S+?)(?:\^\{\})?$/gm);
  return new Map(lines.map(([, commit = '', ref = '']) => [ref, commit]));
}

/** As Argo CD and Flux read a revision: a ref of that name, or else the highest tag in that range of versions. */
export function resolveAmong(refs: ReadonlyMap<string, string>, revision: string): Resolution | undefined {
  const highestTag = (): string => {
    const tags = [...refs.keys()].flatMap((ref) => /^refs\/tags\/(.+)/.exec(ref)?.[1] ?? []);
    // A bare `v1` names a tag, and must not stand for `v1.9.0` where that tag is missing.
    const isRange = /[*~^<>=|]|\.x\b/i.test(revision);
    return `refs/tags/${(isRange && maxSatisfying(tags, revision.replaceAll(',', ' '))) || ''}`;
  };
  const ref =
    [revision, `refs/tags/${revision}`, `refs/heads/${revision}`].find((name) => refs.has(name)) ??
    highestTag();
  const commit = refs.get(ref);
  return commit === undefined ? undefined : { commit, ref };
}

const listings = remembered<string>((text) => text.length);

/** Looks a revision up among the refs that `list` gives. That answer is kept for some minutes under `key`. */
export async function resolveListed(
  key: string,
  list: () => Promise<string>,
  revision: string,
  isFresh: boolean,
): Promise<Resolution> {
  let wasAsked = false;
  const load = async (): Promise<Fetched<string>> => {
    wasAsked = true;
    return { value: await list(), expiresAt: Date.now() + FLOATING_MILLISECONDS };
  };
  const resolution = resolveAmong(refsIn(await listings(key, load, isFresh)), revision);
  if (resolution) return resolution;
  // A promotion often names a tag that was pushed a moment ago.
  if (!wasAsked && !isFresh) return resolveListed(key, list, revision, true);
  throw unavailable(`it has no branch or tag ${quoted(revision.replace(/^refs\/(?:heads|tags)\//, ''))}`);
}
