import { refOf } from '../../kube/object.ts';
import { valuesOf } from '../../kube/release.ts';
import type { Goal } from '../../model/desired-object.ts';
import { fileValueSource, type HelmFiles, type TextFile } from '../../model/source.ts';
import { ProvisoError } from '../../util/errors.ts';
import { parseYaml, type YamlDocument } from '../../yaml/parse.ts';
import { EditableValue, type Offers, writing } from '../editable-value.ts';
import { echoesOf } from '../variables.ts';

const MOST_OFFERS = 4;

/** Edits to the files that a chart reads with `.Files`: one that is the field's whole text, or holds a value that shows in it. */
export function* dataFileOffers({ data, release, defaults }: HelmFiles, goal: Goal): Offers {
  // A template builds such a path from the object's name and from values such as the environment.
  const words = new Set<unknown>([
    refOf(goal.object).name,
    ...Object.values(valuesOf(release.layers, defaults)),
  ]);
  const likeness = ({ path }: TextFile): number =>
    path.split(/[/.]/).filter((word) => words.has(word)).length;
  yield* data
    .toSorted((a, b) => likeness(b) - likeness(a))
    .values()
    .flatMap((file) => editsTo(file, goal))
    .take(MOST_OFFERS);
}

function* editsTo(file: TextFile, goal: Goal): Offers {
  if (file.text === goal.from && typeof goal.to === 'string') return yield writing(file.path, goal.to);
  const place = EditableValue.of(fileValueSource({ ...file, documents: documentsOf(file) }));
  if (typeof place.value !== 'object') return;
  for (const [path, value] of echoesOf(place.value, goal)) yield place.at(...path).set(value);
}

function documentsOf({ text, path }: TextFile): YamlDocument[] {
  try {
    return parseYaml(text, path, { lastKeyWins: true });
  } catch (error) {
    if (error instanceof ProvisoError) return [];
    throw error;
  }
}
