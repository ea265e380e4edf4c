import { isImageField } from '../../kube/field-diff.ts';
import { isReleaseObject } from '../../kube/release.ts';
import type { KustomizeFiles } from '../../model/source.ts';
import type { Goal } from '../../model/desired-object.ts';
import { fieldInManifests } from '../manifest.ts';
import type { Offers } from '../editable-value.ts';
import { commonMetadata, existingEntries, newEntries } from './entries.ts';
import { existingGenerators, mergingGenerator } from './generators.ts';
import { chartOffers } from '../helm-charts.ts';
import { type Layer, layersOf, mayExtend, namesOf, overlaysOf } from './layers.ts';
import { existingPatches, extendedPatches, newPatches, patchesOf } from './patches.ts';
import { replacementSources } from './replacements.ts';
import { addedResource, removedResource } from './resources.ts';

/** Where the value is already decided, then the resource, then the smallest addition to the overlay. */
export function* kustomizeOffers(files: KustomizeFiles, goal: Goal): Offers {
  if (isReleaseObject(goal.object)) return yield* chartOffers(files, goal);
  const layers = layersOf(files);
  const overlays = overlaysOf(files, layers);
  const names = namesOf(files, goal.object);
  if (goal.path.length === 0 && goal.to !== undefined)
    return yield* addedResource(files, overlays, goal.object);
  if (goal.path.length === 0) yield* removedResource(files, layers, goal.object);
  else {
    // Replacements run last, so they overwrite whatever else a layer says.
    for (const source of replacementSources(layers, files.data, goal)) {
      yield* whereWritten(files, layers, source);
      for (const overlay of overlays) yield* mergingGenerator(overlay, layers, source);
    }
    yield* whereWritten(files, layers, goal);
  }
  for (const overlay of overlays) {
    if (mayExtend(overlay, layers, isImageField(goal.path) ? 'images' : 'replicas'))
      yield* newEntries(overlay, names, goal);
    yield* mergingGenerator(overlay, layers, goal);
    if (mayExtend(overlay, layers, 'patches')) yield* newPatches(overlay.place, names, goal);
  }
}

function* whereWritten(files: KustomizeFiles, layers: Layer[], goal: Goal): Offers {
  const patches = patchesOf(files, layers, goal.object);
  for (const layer of layers) yield* existingEntries(layer, goal);
  for (const layer of layers) yield* commonMetadata(layer, goal);
  yield* existingPatches(patches, goal);
  for (const layer of layers) yield* existingGenerators(layer, files.data, goal);
  yield* fieldInManifests(files.manifests, goal.object, goal);
  yield* chartOffers(files, goal);
  yield* extendedPatches(patches, goal);
}
