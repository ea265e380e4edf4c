import { type FieldChange, locate, type Step } from '../model/field-diff.ts';
import { isObject, type Json, type JsonPath, listAt, stringAt, valueAt } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';
import type { KustomizeFiles } from '../model/source.ts';
import { parseYaml } from '../model/yaml.ts';
import { editFor, holds, nest, spelling } from './field-edit.ts';
import { append } from './kustomize-entries.ts';
import { type Candidate, embeddedPlace, mayDescribe, type Place, placesIn } from './place.ts';
import { spliceYaml } from './yaml/splice.ts';

/** Edits to the patches that already set the field, strategic merge and JSON alike. */
export function* existingPatches(
  files: KustomizeFiles,
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  for (const patch of patchesOf(files, object)) {
    if (Array.isArray(patch.value)) yield* operationEdits(patch, object, change);
    else if (holds(patch.value, change.path)) {
      yield patch.edit(...editFor(patch.value, change.path, spelling(patch.value, change)));
    }
  }
}

/** The field added to a strategic merge patch that the object already has. */
export function* extendedPatches(
  files: KustomizeFiles,
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  for (const patch of patchesOf(files, object)) {
    if (mayDescribe(patch.value, object))
      yield patch.edit(...editFor(patch.value, change.path, mergeValue(change)));
  }
}

/** A strategic merge patch reads best; a JSON patch can also keep the order of a list. */
export function* newPatches(
  overlay: Place,
  names: string[],
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  const { apiVersion, kind } = object;
  const fields = nest(change.path, mergeValue(change));
  const operation = {
    op: operationName(change),
    path: pointerTo(object, change.path),
    ...(change.to !== undefined && { value: change.to }),
  };
  for (const name of names) {
    const metadata = valueAt(fields, 'metadata');
    const merge = { apiVersion, kind, metadata: {}, ...(isObject(fields) && fields) };
    merge.metadata = { name, ...(isObject(metadata) && metadata) };
    for (const patch of [merge, [operation]]) {
      const text = spliceYaml('', 0, { op: 'set', path: [], value: patch });
      yield text === undefined
        ? undefined
        : append(overlay, 'patches', { target: { kind, name }, patch: text.trim() });
    }
  }
}

/** Later patches win, so they come first; those that name the object come before those that only might. */
function patchesOf(files: KustomizeFiles, object: KubeObject): Place[] {
  const inline = files.kustomizations.flatMap(placesIn).flatMap((layer) =>
    ['patches', 'patchesJson6902', 'patchesStrategicMerge'].flatMap((key) =>
      listAt(layer.value, key).flatMap((entry, index) => {
        const path = typeof entry === 'string' ? [key, index] : [key, index, 'patch'];
        const text = stringAt(layer.value, ...path);
        if (text === undefined || (stringAt(entry, 'target', 'kind') ?? object.kind) !== object.kind)
          return [];
        return parseYaml(text, layer.file.path).map(({ value }, inner) =>
          embeddedPlace(layer, path, value, inner),
        );
      }),
    ),
  );
  const all = [...inline.toReversed(), ...files.patches.flatMap(placesIn)];
  const named = all.filter(({ value }) => mayDescribe(value, object));
  return [...named, ...all.filter((patch) => !named.includes(patch))];
}

function* operationEdits(
  patch: Place,
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  const steps = pointerTo(object, change.path).split('/');
  for (const [index, operation] of [...listAt(patch.value).entries()].toReversed()) {
    const written = stringAt(operation, 'path')?.split('/') ?? [];
    // An index in the patch may differ from the rendered one, or be `-`.
    const covers =
      written.length > 0 &&
      written.every(
        (step, depth) =>
          step === steps[depth] || (/^(?:-|\d+)$/.test(step) && /^\d+$/.test(steps[depth] ?? '')),
      );
    const value = valueAt(operation, 'value');
    if (!covers || value === undefined) continue;
    const rest = change.path.slice(written.length - 1);
    if (rest.length === 0 && change.to === undefined) yield patch.edit({ op: 'remove', path: [index] });
    else
      yield patch.edit(
        ...editFor(value, rest, change.to).map((edit) => ({ ...edit, path: [index, 'value', ...edit.path] })),
      );
  }
}

function mergeValue({ path, to }: FieldChange): Json {
  if (to !== undefined) return to;
  return typeof path.at(-1) === 'string' ? null : { $patch: 'delete' };
}

function operationName({ from, to }: FieldChange): string {
  if (to === undefined) return 'remove';
  return from === undefined ? 'add' : 'replace';
}

function pointerTo(object: KubeObject, path: readonly Step[]): string {
  const found = locate(object, path);
  const steps: JsonPath = [
    ...found,
    ...path.slice(found.length).map((step) => (typeof step === 'string' ? step : step.index)),
  ];
  return steps.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
