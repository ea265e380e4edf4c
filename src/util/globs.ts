import picomatch from 'picomatch/posix.js';

/** Globs over names rather than paths: `*` crosses slashes, as it does in Argo CD. */
export function matchesAny(globs: readonly string[], name: string): boolean {
  return globs.some(
    (glob) => glob === name || picomatch.isMatch(name, glob, { bash: true, dot: true, nonegate: true }),
  );
}
