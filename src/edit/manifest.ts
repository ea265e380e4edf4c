import type { FieldChange } from '../model/field-diff.ts';
import { stringAt } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';
import type { SourceFile } from '../model/source.ts';
import { editFor, spelling } from './field-edit.ts';
import { type Candidate, mayDescribe, type Place, placesIn } from './place.ts';

/** The manifests from which an object may have been rendered, the closest name first. */
export function manifestsOf(files: readonly SourceFile[], object: KubeObject): Place[] {
  const nameLength = ({ value }: Place): number => stringAt(value, 'metadata', 'name')?.length ?? 0;
  return files
    .flatMap(placesIn)
    .filter(({ value }) => mayDescribe(value, object))
    .toSorted((a, b) => nameLength(b) - nameLength(a));
}

export function* manifestCandidates(
  files: readonly SourceFile[],
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  for (const place of manifestsOf(files, object)) {
    yield place.edit(...editFor(place.value, change.path, spelling(place.value, change)));
  }
}
