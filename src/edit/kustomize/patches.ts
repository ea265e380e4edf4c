import { type FieldChange, locate, type Step } from '../../kube/field-diff.ts';
import { merged } from '../../util/json-edit.ts';
import { type Json, type JsonPath, listAt, objectAt, stringAt, valueAt } from '../../util/json.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import type { KustomizeFiles } from '../../model/source.ts';
import type { Goal } from '../../model/desired-object.ts';
import { append, editFor, holds, nest, setField } from '../field-edit.ts';
import { mayDescribe, type Offers, EditableValue, yamlOf } from '../editable-value.ts';
import type { Layer } from './layers.ts';

export const PATCH_LISTS = ['patches', 'patchesJson6902', 'patchesStrategicMerge'];

/** Later patches win, so they come first; those that name the object come before those that only might. */
export function patchesOf(files: KustomizeFiles, layers: Layer[], object: KubeObject): EditableValue[] {
  const inline = layers.flatMap(({ place }) =>
    PATCH_LISTS.flatMap((key) =>
      listAt(place.value, key).flatMap((entry, index) => {
        if ((stringAt(entry, 'target', 'kind') ?? object.kind) !== object.kind) return [];
        return (typeof entry === 'string' ? place.at(key, index) : place.at(key, index, 'patch')).embedded();
      }),
    ).toReversed(),
  );
  const inFiles = files.patches.toReversed().flatMap((file) => EditableValue.allIn(file));
  const all = [...inline, ...inFiles].filter(
    ({ value }) => (valueAt(value, 'kind') ?? object.kind) === object.kind,
  );
  const named = all.filter(({ value }) => mayDescribe(value, object));
  return [...named, ...all.filter((patch) => !named.includes(patch))];
}

/** Edits to the patches that already set the field, strategic merge and JSON alike. */
export function* existingPatches(patches: EditableValue[], goal: Goal): Offers {
  for (const patch of patches) {
    if (Array.isArray(patch.value)) yield* operationEdits(patch, goal);
    else if (holds(patch.value, goal.path)) yield setField(patch, goal);
  }
}

/** The field added to a strategic merge patch that the object already has, the one nearest to it first. */
export function* extendedPatches(patches: EditableValue[], goal: Goal): Offers {
  const depth = ({ value }: EditableValue): number => locate(value, goal.path).length;
  const own = patches.filter(({ value }) => mayDescribe(value, goal.object));
  for (const patch of own.toSorted((a, b) => depth(b) - depth(a)))
    yield patch.edit(...editFor(patch.value, goal.path, mergeValue(goal)));
}

/** A strategic merge patch reads best; a JSON patch also reaches into the lists of a custom resource. */
export function* newPatches(overlay: EditableValue, names: string[], goal: Goal): Offers {
  const { object, path } = goal;
  const { apiVersion, kind } = object;
  const { namespace } = refOf(object);
  const targets = [
    ...names.map((name) => ({ kind, name })),
    ...names.flatMap((name) => (namespace === null ? [] : [{ kind, name, namespace }])),
  ];
  for (const target of targets) {
    const merge = merged(
      { apiVersion, kind, metadata: { name: target.name } },
      objectAt(nest(path, mergeValue(goal))) ?? {},
    );
    for (const patch of path.length > 0 ? [merge, operationsFor(goal)] : [merge])
      yield append(overlay, 'patches', { target, patch: yamlOf(patch).trimEnd() });
  }
}

function operationsFor({ object, path, to }: Goal): Json {
  return editFor(object, path, to).map((edit) => {
    if (edit.op === 'remove') return { op: 'remove', path: pointerOf(edit.path) };
    const isThere = valueAt(object, ...edit.path) !== undefined;
    // An appended item stays last when the base's list grows.
    const steps = edit.op === 'insert' && !isThere ? [...edit.path.slice(0, -1), '-'] : edit.path;
    return {
      op: edit.op === 'set' && isThere ? 'replace' : 'add',
      path: pointerOf(steps),
      value: edit.value,
    };
  });
}

function* operationEdits(patch: EditableValue, goal: Goal): Offers {
  const steps = pointerTo(goal.object, goal.path).split('/');
  // An index in the patch may differ from the rendered one, or be `-`.
  const fits = (step: string, depth: number): boolean =>
    step === steps[depth] || (/^(?:-|\d+)$/.test(step) && /^\d+$/.test(steps[depth] ?? ''));
  for (const [index, operation] of [...listAt(patch.value).entries()].toReversed()) {
    const written = stringAt(operation, 'path')?.split('/');
    if (!written?.every(fits) || valueAt(operation, 'value') === undefined) continue;
    const path = goal.path.slice(written.length - 1);
    yield path.length === 0 && goal.to === undefined
      ? patch.at(index).set(undefined)
      : setField(patch.at(index, 'value'), { ...goal, path });
  }
}

function mergeValue({ path, to }: FieldChange): Json {
  if (to !== undefined) return to;
  return typeof path.at(-1) === 'string' ? null : { $patch: 'delete' };
}

function pointerTo(object: KubeObject, path: readonly Step[]): string {
  const found = locate(object, path);
  return pointerOf([
    ...found,
    ...path.slice(found.length).map((step) => (typeof step === 'string' ? step : step.index)),
  ]);
}

function pointerOf(steps: JsonPath): string {
  return steps.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
