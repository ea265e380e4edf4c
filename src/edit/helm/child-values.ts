import { diffFields, type FieldChange } from '../../kube/field-diff.ts';
import { refOf } from '../../kube/object.ts';
import type { Goal } from '../../model/desired-object.ts';
import { nodesOf, withEdits } from '../../util/json-edit.ts';
import { isObject, type JsonObject, type JsonPath, objectAt, stringAt } from '../../util/json.ts';
import { inlineValues } from '../goals.ts';
import { editFor } from '../field-edit.ts';
import type { Assignment } from './layers.ts';

/**
 * A root chart often has an entry for each Application or HelmRelease, with a map that it hands on as that child's
 * values. These guesses make the change to the child's values in such a map.
 */
export function childValueGuesses(values: JsonObject, goal: Goal): Assignment[][] {
  const changes = changesToValues(goal);
  if (changes.length === 0) return [];
  const { name } = refOf(goal.object);
  const isOwnEntry = (path: JsonPath): boolean =>
    path.at(-1) === name || stringAt(values, ...path, 'name') === name;
  return [...nodesOf(values)]
    .filter(
      ([path, value]) =>
        isObject(value) && /values/i.test(String(path.at(-1))) && isOwnEntry(path.slice(0, -1)),
    )
    .map(([path]) => {
      const apply = (map: JsonObject, change: FieldChange): JsonObject =>
        withEdits(map, editFor(map, change.path, change.to));
      return [{ path, value: changes.reduce(apply, objectAt(values, ...path) ?? {}) }];
    });
}

/** With paths that start at the child's values. */
function changesToValues({ object, path, from, to }: Goal): FieldChange[] {
  const start = path.findIndex((step) => step === 'values' || step === 'valuesObject') + 1;
  if (start === 0 || !/^(?:Application|HelmRelease)$/.test(object.kind)) return [];
  if (start < path.length) return [{ path: path.slice(start), from, to }];
  return diffFields(inlineValues(from) ?? {}, inlineValues(to) ?? {}).filter(
    (change) => change.path.length > 0,
  );
}
