import type { SourceFiles } from '../model/source.ts';
import type { Goal } from '../model/desired-object.ts';
import { spellingsOf } from './escapes.ts';
import { helmOffers } from './helm/writer.ts';
import { kustomizeOffers } from './kustomize/writer.ts';
import { addedToFolder, fieldInManifests, manifestsOf, withoutDocument } from './manifest.ts';
import type { Candidate, Offers } from './editable-value.ts';
import { variableEdits } from './variables.ts';

/** Ways to write a goal back to its source, best first. They are guesses, which the edit loop tests by rendering. */
export function* candidatesFor(sources: readonly SourceFiles[], goal: Goal): Generator<Candidate> {
  const spellings = spellingsOf(goal);
  for (const source of sources) {
    // Each place is tried in every spelling before the next, so that escaping never moves an edit elsewhere.
    const offers = spellings.map((spelling) => offersOf(source, spelling));
    for (let isDone = false; !isDone;) {
      const round = offers.map((each) => each.next());
      isDone = round.every(({ done }) => done);
      for (const { done, value } of round) if (!done && value) yield value;
    }
  }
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
