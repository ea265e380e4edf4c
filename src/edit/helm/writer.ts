import type { FieldChange } from '../../model/field-diff.ts';
import { isReleaseObject } from '../../model/release.ts';
import type { HelmFiles } from '../../model/source.ts';
import type { Goal } from '../../model/wish.ts';
import { type Offers, Place } from '../place.ts';
import { guessesFor } from './guesses.ts';
import { writtenInLayers } from './layers.ts';

/** A goal for the release itself is written as it is. For an object that the chart renders, keys are guessed. */
export function* helmOffers(files: HelmFiles, goal: Goal): Offers {
  if (isReleaseObject(goal.object)) return yield* releaseOffers(files, goal);
  for (const hint of goal.hints) yield* releaseOffers(files, hint);
  for (const guess of guessesFor(files, goal)) {
    // The same key in another layer renders the same, so one failure settles them all.
    const idea = JSON.stringify(guess);
    for (const offer of writtenInLayers(files, guess)) yield offer && { ...offer, idea };
  }
}

function* releaseOffers(files: HelmFiles, { path: [field, ...steps], to }: FieldChange): Offers {
  const { versionHolder } = files.release;
  if (field === 'version') return yield versionHolder ? Place.of(versionHolder).set(to) : undefined;
  yield* writtenInLayers(files, [
    { path: steps.map((step) => (typeof step === 'string' ? step : step.index)), value: to },
  ]);
}
