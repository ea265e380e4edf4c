import { ProvisoError } from '../../../util/errors.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../../util/json.ts';
import { clipped, quoted } from '../../../util/words.ts';
import { parseYaml } from '../../../yaml/parse.ts';

const MOST_APPLICATIONS = 5000;

/** What a generator gives for one Application. */
export interface ParameterSet {
  parameters: JsonObject;
  files: string[];
}

export function cannotFollow(reason: string): ProvisoError {
  return new ProvisoError('bad-yaml', reason);
}

export function checkCount(applications: number): void {
  if (applications > MOST_APPLICATIONS) throw cannotFollow('the set would have more than 5,000 Applications');
}

/** A text that holds one map of parameters, or a list of them. */
export function parseParameters(text: string, source: string): JsonObject[] {
  const value = parseYaml(text, source)[0]?.value ?? {};
  const items = Array.isArray(value) ? value : [value];
  if (items.every(isObject)) return items;
  throw cannotFollow(`${quoted(source)} must hold a map, or a list of maps`);
}

/** Every scalar as text, under its dotted path. */
export function flattened(parameters: JsonObject): Record<string, string> {
  const leaves = (path: string, value: Json = null): [string, string][] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([key, child]) => leaves(`${path}.${key}`, child))
      : [[path, printedByGo(value)]];
  return Object.fromEntries(Object.entries(parameters).flatMap(([key, value]) => leaves(key, value)));
}

/** Argo CD reads every number as a float, so a million is `1e+06`. */
export function printedByGo(value: string | number | boolean | null): string {
  if (value === null) return '<nil>';
  if (typeof value !== 'number' || value === 0) return String(value);
  const isPlain = Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6;
  return isPlain ? String(value) : value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}

/** A deep merge of maps. Elsewhere `top` wins, unless `yields` says that it does not count. */
export function overlaid(
  top: JsonObject,
  under: JsonObject,
  yields: (value: Json) => boolean = () => false,
): JsonObject {
  const merged = Object.entries(top).map(([key, value = null]): [string, Json] => {
    const below = valueAt(under, key);
    if (isObject(value) && isObject(below)) return [key, overlaid(value, below, yields)];
    return [key, below !== undefined && yields(value) ? below : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

export function isSelected(selector: JsonObject | undefined, parameters: JsonObject): boolean {
  if (!selector) return true;
  const labels = flattened(parameters);
  const holds = (expression: Json): boolean => {
    const value = stringAt(labels, stringAt(expression, 'key') ?? '');
    const isListed = value !== undefined && stringsAt(expression, 'values').includes(value);
    const operator = stringAt(expression, 'operator') ?? '';
    if (operator === 'In' || operator === 'NotIn') return isListed === (operator === 'In');
    if (operator === 'Exists') return value !== undefined;
    if (operator === 'DoesNotExist') return value === undefined;
    throw cannotFollow(`the selector's operator ${quoted(clipped(operator, 40))} is unknown`);
  };
  return (
    Object.entries(objectAt(selector, 'matchLabels') ?? {}).every(
      ([key, value]) => stringAt(labels, key) === value,
    ) && listAt(selector, 'matchExpressions').every(holds)
  );
}

/** As a DNS name. */
export function normalized(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z\d.]/gu, '-')
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, '');
}
