import type { FieldChange } from '../model/field-diff.ts';
import { stringAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import type { KustomizeFiles } from '../model/source.ts';
import { existingEntries, newEntries } from './kustomize-entries.ts';
import { existingPatches, extendedPatches, newPatches } from './kustomize-patches.ts';
import { manifestCandidates, manifestsOf } from './manifest.ts';
import { type Candidate, placesIn } from './place.ts';

/** Where the value is already decided, then the resource, then the smallest addition to the overlay. */
export function* kustomizeCandidates(
  files: KustomizeFiles,
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  const layers = files.kustomizations.flatMap(placesIn);
  for (const layer of layers) yield* existingEntries(layer, object, change);
  yield* existingPatches(files, object, change);
  yield* manifestCandidates(files.manifests, object, change);
  yield* extendedPatches(files, object, change);
  const [overlay] = layers;
  if (!overlay) return;
  // An overlay knows the object by the name in its manifest, or by the one that a lower layer gave it.
  const written = manifestsOf(files.manifests, object).flatMap(
    ({ value }) => stringAt(value, 'metadata', 'name') ?? [],
  );
  const names = [...new Set([...written.slice(0, 1), refOf(object).name])];
  yield* newEntries(overlay, names, change);
  yield* newPatches(overlay, names, object, change);
}
