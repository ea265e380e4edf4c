import { isImageField, isReplicasField, locate, type Step } from '../../kube/field-diff.ts';
import { nodesOf } from '../../util/json-edit.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  listAt,
  stringAt,
  valueAt,
} from '../../util/json.ts';
import { refOf } from '../../kube/object.ts';
import { valuesOf } from '../../kube/release.ts';
import type { HelmFiles } from '../../model/source.ts';
import type { Goal } from '../../model/desired-object.ts';
import { nest } from '../field-edit.ts';
import { echoesOf } from '../variables.ts';
import { childValueGuesses } from './child-values.ts';
import { imageGuesses } from './image-guesses.ts';
import type { Assignment } from './layers.ts';

const MOST_GUESSES = 24;

/** What charts call the fields of a pod, beside the fields' own names. */
const ALIASES: Record<string, RegExp> = {
  replicas: /^replica(?:s|Count|sCount)$|Replica(?:s|Count)$/,
  env: /^(?:extra|additional)?(?:env|environment)(?:s|Vars|Variables)?$/i,
  podAnnotations: /^(?:podAnnotations|annotations)$/,
  podLabels: /^(?:podLabels|labels)$/,
  annotations: /annotations$/i,
  labels: /labels$/i,
};

interface Chart {
  values: JsonObject;
  /** Every key that the values have or the templates read. */
  keys: JsonPath[];
}

/** Keys of the values that might decide a field, the likeliest first. No chart is understood: rendering decides. */
export function guessesFor({ release, defaults, references }: HelmFiles, goal: Goal): Assignment[][] {
  const values = valuesOf(release.layers, defaults);
  const keys = [
    ...[...nodesOf(values)]
      .map(([path]) => path)
      .filter((path) => path.every((step) => typeof step === 'string')),
    ...references,
  ];
  const chart = { values, keys };
  const byName =
    goal.path.length === 0
      ? objectGuesses(chart, goal)
      : isImageField(goal.path)
        ? imageGuesses(values, keys, goal)
        : fieldGuesses(chart, goal);
  const byValue = echoesOf(values, goal).map(([path, value]) => [{ path, value }]);
  const unique = new Map(
    [
      ...childValueGuesses(values, goal),
      ...ranked(byName, goal, values),
      ...ranked(byValue, goal, values),
    ].map((guess) => [JSON.stringify(guess), guess]),
  );
  return [...unique.values()].slice(0, MOST_GUESSES);
}

/** A key whose path names the object or its container is likelier than one that names something else. */
function ranked(guesses: Assignment[][], { object, path }: Goal, values: JsonObject): Assignment[][] {
  const plain = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');
  const names = plain(
    [
      refOf(object).name,
      object.kind,
      ...path.map((step) => (typeof step === 'string' ? '' : step.name)),
    ].join(''),
  );
  const score = ([first]: Assignment[]): number => {
    const words = (first?.path ?? [])
      .slice(0, -1)
      // An item of a list goes by its name.
      .map((step, depth, steps) =>
        plain(
          (typeof step === 'number' && stringAt(values, ...steps.slice(0, depth + 1), 'name')) ||
            String(step),
        ),
      )
      .filter(
        (word) => !/^(?:\d+|images?|containers|controllers?|resources|requests|limits|.*env.*)$/.test(word),
      );
    return words.reduce((total, word) => total + (names.includes(word) ? 2 : -1), 0);
  };
  return guesses.toSorted((a, b) => score(b) - score(a));
}

function fieldGuesses(chart: Chart, goal: Goal): Assignment[][] {
  const { name, rest } = fieldOf(goal.path);
  const pattern = Object.hasOwn(ALIASES, name) ? ALIASES[name] : undefined;
  const known = chart.keys.filter((key) => pattern?.test(String(key.at(-1))) ?? key.at(-1) === name);
  // Library charts have no defaults, but keep a workload's settings around its image.
  const images = chart.keys.filter((key) => key.at(-1) === 'image');
  const beside = images.flatMap((key) =>
    isReplicasField(goal.path) ? [key.slice(0, -1), key.slice(0, -3)] : [key.slice(0, -1)],
  );
  const keys = [...known, ...beside.map((parent) => [...parent, name])];
  return keys.flatMap((key) =>
    name === 'env'
      ? variableGuesses(chart.values, key, rest, goal.to)
      : [assignmentAt(chart.values, key, rest, goal.to)],
  );
}

/** The name under which a chart would offer the field, and the path that remains below it. */
function fieldOf(path: readonly Step[]): { name: string; rest: readonly Step[] } {
  const inContainer = path.findLastIndex((step) => step === 'containers' || step === 'initContainers');
  const metadata = path.lastIndexOf('metadata');
  const start =
    inContainer >= 0
      ? inContainer + 2
      : Math.max(metadata, path.lastIndexOf('spec'), path[0] === 'data' ? 0 : -1) + 1;
  const step = path[start];
  const name = typeof step === 'string' ? step : '';
  return {
    name: metadata > 0 && inContainer < 0 ? `pod${name.charAt(0).toUpperCase()}${name.slice(1)}` : name,
    rest: path.slice(start + 1),
  };
}

function assignmentAt(
  values: JsonObject,
  key: JsonPath,
  rest: readonly Step[],
  value: Json | undefined,
): Assignment[] {
  const found = locate(valueAt(values, ...key), rest);
  const [missing, ...below] = rest.slice(found.length);
  const path = [...key, ...found];
  if (missing === undefined) return [{ path, value }];
  if (value === undefined) return [];
  if (typeof missing === 'string') return [{ path: [...path, missing], value: nest(below, value) }];
  const [item = null] = listAt(nest([missing, ...below], value));
  const { length } = listAt(values, ...path);
  return [length === 0 ? { path, value: [item] } : { path: [...path, length], value: item }];
}

/** Charts take variables as a list like a container's, or as a map from name to value. */
function variableGuesses(
  values: JsonObject,
  key: JsonPath,
  rest: readonly Step[],
  value: Json | undefined,
): Assignment[][] {
  const [item, field] = rest;
  const existing = valueAt(values, ...key);
  const name = typeof item === 'object' ? item.name : undefined;
  const asList =
    isObject(existing) && Object.keys(existing).length > 0 ? [] : [assignmentAt(values, key, rest, value)];
  if (name === undefined || (Array.isArray(existing) && existing.length > 0)) return asList;
  const asMap = [
    [
      {
        path: [...key, name],
        value: field === undefined && value !== undefined ? stringAt(value, 'value') : value,
      },
    ],
  ];
  return Array.isArray(existing) ? [...asList, ...asMap] : [...asMap, ...asList];
}

function objectGuesses({ values, keys }: Chart, { to }: Goal): Assignment[][] {
  if (to === undefined) {
    const switches = keys.filter(
      (key) => /^(?:enabled?|create)$/.test(String(key.at(-1))) && valueAt(values, ...key) === true,
    );
    return switches.map((path) => [{ path, value: false }]);
  }
  const lists = keys.filter((key) =>
    /^extra(?:Objects|Deploy|Manifests|Resources)$/.test(String(key.at(-1))),
  );
  return lists.map((key) => assignmentAt(values, key, [{ index: -1 }], to));
}
