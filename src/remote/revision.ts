import maxSatisfying from 'semver/ranges/max-satisfying.js';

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
