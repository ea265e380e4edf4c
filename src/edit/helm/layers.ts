import { isDeepStrictEqual } from 'node:util';
import { type JsonEdit, withValue } from '../../util/json-edit.ts';
import { isObject, type Json, type JsonObject, type JsonPath, valueAt } from '../../util/json.ts';
import { parameterPath, parameterValue, valuesOf } from '../../kube/release.ts';
import type { HelmFiles, ValueLayer } from '../../model/source.ts';
import { type Candidate, type Offers, EditableValue } from '../editable-value.ts';

/** A key of the values, and what it should be; undefined takes it out. */
export interface Assignment {
  path: JsonPath;
  value: Json | undefined;
}

/**
 * Writes keys in the layer that decides them. If that is shared, or there is none, the layers above it
 * follow: those that already have values before those that would be new. The chart's own defaults come last.
 */
export function* writtenInLayers(
  { release, defaults, defaultsSource }: HelmFiles,
  assignments: Assignment[],
): Offers {
  const { layers } = release;
  const decider = layers.findLastIndex((layer) => assignments.some(({ path }) => decides(layer, path)));
  const above = layers.slice(decider + 1).filter(({ valueSource }) => valueSource);
  const inUse = above.filter(
    (layer) => layer.kind === 'values' && (Object.keys(layer.values).length > 0 || isExistingFile(layer)),
  );
  const chartsOwn: ValueLayer[] =
    decider < 0 && defaultsSource ? [{ kind: 'values', values: defaults, valueSource: defaultsSource }] : [];
  const ordered = new Set([
    ...layers.slice(Math.max(decider, 0), decider + 1),
    ...inUse.toReversed(),
    ...(inUse.length === 0 ? chartsOwn : []),
    ...above.filter(
      (layer) => layer.kind === 'values' || layer.parameters.length > 0 || isInArgoSourceFile(layer),
    ),
  ]);
  for (const layer of ordered) {
    const below = chartsOwn.includes(layer) ? {} : valuesOf(layers.slice(0, layers.indexOf(layer)), defaults);
    const place = layer.valueSource && EditableValue.of(layer.valueSource);
    if (place)
      yield layer.kind === 'values'
        ? inValues(place, valuesOf([layer], below), below, assignments)
        : inParameters(place, layer.parameters, assignments);
  }
}

function isExistingFile({ valueSource }: ValueLayer): boolean {
  return (
    valueSource?.path.length === 0 &&
    'file' in valueSource.owner &&
    valueSource.owner.file.documents.length > 0
  );
}

/** Parameters are harder to read than values, so a list of them is begun only where values cannot go. */
function isInArgoSourceFile({ valueSource }: ValueLayer): boolean {
  return (
    valueSource !== null &&
    'file' in valueSource.owner &&
    /(?:^|\/)\.argocd-source-[^/]+$/.test(valueSource.owner.file.path)
  );
}

function decides(layer: ValueLayer, path: JsonPath): boolean {
  if (layer.kind === 'values') return valueAt(layer.values, ...upToList(path)) !== undefined;
  return layer.parameters.some((parameter) => isDeepStrictEqual(parameterPath(parameter), path));
}

/** A list is not merged: the layer that has it has all of it. */
function upToList(path: JsonPath): JsonPath {
  const index = path.findIndex((step) => typeof step === 'number');
  return index < 0 ? path : path.slice(0, index);
}

function inValues(
  place: EditableValue,
  effective: JsonObject,
  below: JsonObject,
  assignments: Assignment[],
): Candidate | undefined {
  const edits = assignments.map(({ path, value }): JsonEdit => {
    const key = upToList(path);
    if (key.length < path.length && valueAt(place.value, ...key) === undefined) {
      return { op: 'set', path: key, value: valueAt(withValue(effective, path, value), ...key) ?? [] };
    }
    if (value !== undefined) return { op: 'set', path, value };
    // What a lower layer gives can only be cancelled.
    return key.length === path.length && valueAt(below, ...path) !== undefined
      ? { op: 'set', path, value: null }
      : { op: 'remove', path };
  });
  return place.edit(...edits);
}

function inParameters(
  place: EditableValue,
  parameters: JsonObject[],
  assignments: Assignment[],
): Candidate | undefined {
  if (assignments.some(({ value }) => Array.isArray(value) || isObject(value))) return undefined;
  const isOneValue = typeof place.value === 'string';
  let { length } = parameters;
  const edits = assignments.flatMap(({ path, value = null }): JsonEdit[] => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const typed = parameterValue({ value: text }) === value ? {} : { forceString: true };
    const index = parameters.findLastIndex((parameter) => isDeepStrictEqual(parameterPath(parameter), path));
    // Flux keeps the value for a `targetPath` under a key of a ConfigMap.
    if (isOneValue) return index < 0 ? [] : [{ op: 'set', path: [], value: text }];
    if (index >= 0)
      return Object.entries({ value: text, ...typed }).map(([key, part]) => ({
        op: 'set',
        path: [index, key],
        value: part,
      }));
    const name = path
      .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step.replace(/[.[\\,=]/g, '\\$&')}`))
      .join('')
      .slice(1);
    return [{ op: 'insert', path: [length++], value: { name, value: text, ...typed } }];
  });
  return place.edit(...edits);
}
