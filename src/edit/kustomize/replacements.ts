import type { Step } from '../../kube/field-diff.ts';
import type { Goal } from '../../model/desired-object.ts';
import type { TextFile } from '../../model/source.ts';
import { type Json, listAt, stringAt, stringsAt, valueAt } from '../../util/json.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { posix } from 'node:path';
import { mayName } from '../editable-value.ts';
import type { Layer } from './layers.ts';

/** Where a replacement may copy the field from, each as a goal for that source. Nothing else can set such a field. */
export function replacementSources(layers: Layer[], data: readonly TextFile[], goal: Goal): Goal[] {
  if (goal.to === undefined || typeof goal.to === 'object') return [];
  return layers
    .flatMap((layer) => replacementsOf(layer, data))
    .flatMap((replacement) => {
      const source = valueAt(replacement, 'source');
      const [kind, name] = [stringAt(source, 'kind'), stringAt(source, 'name')];
      if (kind === undefined || name === undefined) return [];
      const object = { apiVersion: 'v1', kind, metadata: { name } };
      const path = stepsOf(stringAt(source, 'fieldPath') ?? 'metadata.name');
      return listAt(replacement, 'targets')
        .filter((target) => writesTo(target, goal))
        .map((target) => ({
          ...goal,
          object,
          path,
          from: partOf(goal.from, target),
          to: partOf(goal.to, target),
        }));
    });
}

function replacementsOf({ place, folder }: Layer, data: readonly TextFile[]): Json[] {
  return listAt(place.value, 'replacements')
    .flatMap((entry) => {
      const path = stringAt(entry, 'path');
      if (path === undefined) return [entry];
      const file = data.find((one) => one.path === posix.join(folder ?? '', path));
      return file ? parseYaml(file.text, file.path).flatMap(({ value }) => [value].flat()) : [];
    })
    .toReversed();
}

function writesTo(target: Json, { object, path }: Goal): boolean {
  const name = stringAt(target, 'select', 'name');
  return (
    (stringAt(target, 'select', 'kind') ?? object.kind) === object.kind &&
    (name === undefined || /[*|]/.test(name) || mayName(name, object)) &&
    stringsAt(target, 'fieldPaths').some((written) => {
      const steps = stepsOf(written);
      return steps.length === path.length && steps.every((step, depth) => mayBe(step, path[depth]));
    })
  );
}

function mayBe(written: Step, step: Step | undefined): boolean {
  return written === step || written === '*' || (typeof written === 'object' && typeof step === 'object');
}

/** `containers.[name=app].image`, `containers.0.image` or `annotations.[example.com/key]`. */
function stepsOf(fieldPath: string): Step[] {
  return (fieldPath.match(/\[[^\]]*\]|(?:\\\.|[^.])+/g) ?? []).map((step) => {
    const [, key, value] = /^\[(\w+)=(.*)\]$/.exec(step) ?? [];
    if (key !== undefined) return { index: 0, ...(key === 'name' && { name: value }) };
    return /^\d+$/.test(step) ? { index: Number(step) } : step.replace(/^\[|\]$|\\(?=\.)/g, '');
  });
}

/** With a delimiter, only one part of the field comes from the source. An index past either end adds a part there. */
function partOf(value: Json | undefined, target: Json): Json | undefined {
  if (value === undefined || typeof value === 'object') return undefined;
  const delimiter = stringAt(target, 'options', 'delimiter');
  if (!delimiter) return String(value);
  const parts = String(value).split(delimiter);
  return parts[Math.max(0, Math.min(Number(valueAt(target, 'options', 'index') ?? 0), parts.length - 1))];
}
