import type { SourceFiles } from '../model/source.ts';
import type { Goal } from '../model/desired-object.ts';
import { helmOffers } from './helm/writer.ts';
import { kustomizeOffers } from './kustomize/writer.ts';
import { addedToFolder, fieldInManifests, manifestsOf, withoutDocument } from './manifest.ts';
import type { Candidate, Offers } from './editable-value.ts';
import { variableEdits } from './variables.ts';

/** Ways to write a goal back to its source, best first. They are guesses, which the edit loop tests by rendering. */
export function* candidatesFor(sources: readonly SourceFiles[], goal: Goal): Generator<Candidate> {
  for (const source of sources) for (const offer of offersOf(source, goal)) if (offer) yield offer;
}

function offersOf(source: SourceFiles, goal: Goal): Offers {
  if (source.kind === 'variables') return variableEdits(source.valueSources, goal);
  if (source.kind === 'kustomize') return kustomizeOffers(source, goal);
  if (source.kind === 'helm') return helmOffers(source, goal);
  return plainOffers(source, goal);
}

function* plainOffers({ folder, manifests }: Extract<SourceFiles, { kind: 'plain' }>, goal: Goal): Offers {
  if (goal.path.length > 0) yield* fieldInManifests(manifests, goal.object, goal);
  else if (goal.to !== undefined) yield* addedToFolder(folder, manifests, goal.object);
  else yield* manifestsOf(manifests, goal.object).map(withoutDocument);
}
