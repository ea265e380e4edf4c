import type { FieldChange } from '../model/field-diff.ts';
import type { KubeObject } from '../model/object.ts';
import type { SourceFiles } from '../model/source.ts';
import { kustomizeCandidates } from './kustomize.ts';
import { manifestCandidates } from './manifest.ts';
import type { Candidate } from './place.ts';

/**
 * Ways to write one field of a rendered object back to its source, best first. They are guesses:
 * the edit loop renders each to see whether it is right.
 */
export function* candidatesFor(
  files: SourceFiles,
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate> {
  const offers =
    files.kind === 'kustomize'
      ? kustomizeCandidates(files, object, change)
      : manifestCandidates(files.manifests, object, change);
  for (const offer of offers) if (offer) yield offer;
}
