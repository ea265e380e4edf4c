import type { FieldChange } from '../../kube/field-diff.ts';
import type { Json } from '../../util/json.ts';
import { isReleaseObject } from '../../kube/release.ts';
import type { HelmFiles, ValueSource } from '../../model/source.ts';
import type { Goal } from '../../model/desired-object.ts';
import { type Candidate, type Offers, EditableValue } from '../editable-value.ts';
import { dataFileOffers } from './data-files.ts';
import { guessesFor } from './guesses.ts';
import { writtenInLayers } from './layers.ts';

/** A goal for the release itself is written as it is. For an object that the chart renders, keys are guessed. */
export function* helmOffers(files: HelmFiles, goal: Goal): Offers {
  if (isReleaseObject(goal.object)) return yield* releaseOffers(files, goal);
  for (const hint of goal.hints) yield* releaseOffers(files, hint);
  yield* dataFileOffers(files, goal);
  for (const guess of guessesFor(files, goal)) {
    // The same key in another layer renders the same, so one failure settles them all.
    const idea = JSON.stringify(guess);
    const keys = guess.map(({ path }) => path.join('.'));
    for (const offer of writtenInLayers(files, guess)) yield offer && { ...offer, idea, keys };
  }
}

function* releaseOffers(files: HelmFiles, { path: [field, ...steps], to }: FieldChange): Offers {
  if (field === 'version') return yield withVersion(files.release.versionSource, to);
  const path = steps.filter((step) => typeof step === 'string');
  // A key that the release should not have gives way to the chart's default, and does not cancel it.
  yield* writtenInLayers(to === undefined ? { ...files, defaults: {} } : files, [{ path, value: to }]);
}

function withVersion(valueSource: ValueSource | null, version: Json | undefined): Candidate | undefined {
  if (!valueSource) return undefined;
  // An OCIRepository takes a range under another key than a tag.
  if (valueSource.path.at(-1) === 'tag' && typeof version === 'string' && /[*~^<>=|, ]|\.x\b/i.test(version))
    return EditableValue.of({ ...valueSource, path: valueSource.path.slice(0, -1) }).set({ semver: version });
  return EditableValue.of(valueSource).set(version);
}
