import { isDeepStrictEqual } from 'node:util';
import { isObject, type Json, type JsonPath, valueAt } from '../../util/json.ts';
import { Refusal } from '../../model/verdict.ts';
import { count, listed, nearest, quoted } from '../../util/words.ts';
import { entriesOf, type Expression, literalOf } from './syntax.ts';

export type Type =
  | { kind: 'any' | 'string' | 'number' | 'bool' }
  | { kind: 'list' | 'set' | 'map'; element: Type }
  | { kind: 'tuple'; elements: Type[] }
  | { kind: 'object'; fields: Map<string, Field> };

interface Field {
  type: Type;
  isOptional: boolean;
  fallback?: Json | undefined;
}

export const ANY: Type = { kind: 'any' };

/** An invalid type counts as `any` here, since `terraform plan` will reject it. */
export function typeOf(expression: Expression | undefined): Type {
  if (expression?.kind !== 'call' && expression?.kind !== 'reference') return ANY;
  const kind = expression.kind === 'call' ? expression.name : expression.path[0];
  const inner = expression.kind === 'call' ? expression.items[0] : undefined;
  if (kind === 'string' || kind === 'number' || kind === 'bool') return { kind };
  if (kind === 'list' || kind === 'set' || kind === 'map') return { kind, element: typeOf(inner) };
  if (kind === 'tuple' && inner?.kind === 'tuple') return { kind, elements: inner.items.map(typeOf) };
  if (kind !== 'object') return ANY;
  const fields = entriesOf(inner).map(({ step, value }): [string, Field] =>
    value.kind === 'call' && value.name === 'optional'
      ? [step, { type: typeOf(value.items[0]), isOptional: true, fallback: literalOf(value.items[1]) }]
      : [step, { type: typeOf(value), isOptional: false }],
  );
  return { kind, fields: new Map(fields) };
}

export function typeAt(type: Type, step: string | number): Type {
  if (type.kind === 'object') return type.fields.get(String(step))?.type ?? ANY;
  if (type.kind === 'tuple') return type.elements[Number(step)] ?? ANY;
  return 'element' in type ? type.element : ANY;
}

export function nameOf(path: JsonPath): string {
  return quoted(path.join('.'));
}

/** Splits a name such as `a.b`, `a[0].b` or `a["b.c"]` into its steps. */
export function stepsOf(name: string): string[] {
  const step = /(?:^|(?!^)\.)([^.[\]]+)|\[(\d+)\]|\["([^"]*)"\]/gy;
  const found = [...name.matchAll(step)];
  if (found.length > 0 && found.map(([text]) => text).join('') === name)
    return found.map(([, plain, index, inQuotes]) => plain ?? index ?? inQuotes ?? '');
  throw new Refusal(
    'cannot-edit',
    `${quoted(name)} is not a name`,
    'Write it as `a`, `a.b`, `a[0].b` or `a["b.c"]`.',
  );
}

/** How many of the steps make one key: a key such as `kubernetes.io/role` has dots of its own. */
export function keyLength(steps: readonly string[], keys: readonly string[], holdsScalars: boolean): number {
  if (holdsScalars) return steps.length;
  return steps.findLastIndex((_, index) => keys.includes(steps.slice(0, index + 1).join('.'))) + 1 || 1;
}

export interface Change {
  /** The rest of a dotted name. */
  steps: readonly string[];
  value: Json;
  /** Whether a map adds to the old one. */
  merges: boolean;
}

/** The old value with the change made, checked against the type. No message holds a value. */
export function changed(old: Json | undefined, change: Change, type: Type, path: JsonPath): Json {
  const { steps, value, merges } = change;
  if (steps.length > 0) return changedBelow(old, change, type, path);
  if (value === null) return null;
  const misfit = (): Refusal => wrongType(path, type, `the value is ${describe(value)}`);
  if (typeof value === 'string' && !value.isWellFormed())
    throw new Refusal(
      'cannot-edit',
      `the value of ${nameOf(path)} is not valid Unicode`,
      'Correct the value.',
    );
  if (typeof value !== 'object') {
    const result = converted(value, type);
    if (result === undefined) throw misfit();
    return old !== undefined && converted(old, type) === result ? old : result;
  }
  if (Array.isArray(value)) {
    if (!['any', 'list', 'set', 'tuple'].includes(type.kind)) throw misfit();
    if (type.kind === 'tuple' && type.elements.length !== value.length) throw misfit();
    const items = value.map((item, index) =>
      changed(valueAt(old, index), { steps, value: item, merges: false }, typeAt(type, index), [
        ...path,
        index,
      ]),
    );
    const isSame = type.kind === 'set' && Array.isArray(old) && covers(old, items) && covers(items, old);
    return isSame ? old : uniform(items, type, path);
  }
  if (!['any', 'map', 'object'].includes(type.kind)) throw misfit();
  const changes = Object.entries(value).map(([key, child]): [string, Change] => [
    key,
    { steps, value: child ?? null, merges },
  ]);
  return withKeys(old, changes, merges, type, path);
}

function changedBelow(old: Json | undefined, change: Change, type: Type, path: JsonPath): Json {
  const { steps } = change;
  if (Array.isArray(old)) {
    const index = /^\d+$/.test(steps[0] ?? '') ? Number(steps[0]) : old.length;
    if (index >= old.length) {
      const message = `${nameOf(path)} is a list of ${count(old.length, 'item')}, and has no ${quoted(steps[0] ?? '')}`;
      throw new Refusal('cannot-edit', message, 'Give the whole list.');
    }
    const item = changed(old[index], { ...change, steps: steps.slice(1) }, typeAt(type, index), [
      ...path,
      index,
    ]);
    return uniform(old.with(index, item), type, path);
  }
  const isScalar = old !== undefined && typeof old !== 'object';
  if (isScalar || !['any', 'map', 'object'].includes(type.kind))
    throw new Refusal('cannot-edit', `${nameOf(path)} has no keys`, `Set ${nameOf(path)} as a whole.`);
  const holdsScalars = type.kind === 'map' && ['string', 'number', 'bool'].includes(type.element.kind);
  const length = keyLength(steps, Object.keys(old ?? {}), holdsScalars);
  return withKeys(
    old,
    [[steps.slice(0, length).join('.'), { ...change, steps: steps.slice(length) }]],
    true,
    type,
    path,
  );
}

function withKeys(
  old: Json | undefined,
  changes: [string, Change][],
  merges: boolean,
  type: Type,
  path: JsonPath,
): Json {
  const result = new Map(Object.entries(merges && isObject(old) ? old : {}));
  const fields = type.kind === 'object' ? type.fields : undefined;
  for (const [name, given] of changes) {
    // An object's attributes have no dots, so a dot in one names a nested key.
    const [key = name, ...rest] = fields && !fields.has(name) ? name.split('.') : [name];
    const change = { ...given, steps: [...rest, ...given.steps] };
    const field = fields?.get(key);
    if (fields && !field) {
      const remedy = `Use ${listed(nearest(key, fields.keys(), 5).map(quoted), 5, 'or')}.`;
      throw new Refusal('cannot-edit', `${nameOf(path)} has no attribute ${quoted(key)}`, remedy);
    }
    const present = result.has(key) ? result.get(key) : valueAt(old, key);
    if (change.value === null && merges && change.steps.length === 0) result.delete(key);
    else if (change.value !== null || !merges || change.steps.length === 0 || (present ?? field?.fallback)) {
      const value = changed(present ?? field?.fallback, change, typeAt(type, key), [...path, key]);
      const isFallback = merges && present === undefined && isDeepStrictEqual(value, field?.fallback);
      if (!isFallback) result.set(key, value);
    }
  }
  uniform([...result.values()], type, path);
  return Object.fromEntries(result);
}

/** This check comes last, since several changes may build one object between them. */
export function refuseIncomplete(value: Json | undefined, type: Type, path: JsonPath): void {
  if (typeof value !== 'object' || value === null) return;
  const fields = type.kind === 'object' ? [...type.fields] : [];
  const missing = fields.filter(([key, { isOptional }]) => !isOptional && !Object.hasOwn(value, key));
  if (missing.length > 0) {
    const names = listed(missing.map(([key]) => quoted(key)));
    throw new Refusal('cannot-edit', `${nameOf(path)} needs ${names}`, `Give a value for ${names}.`);
  }
  for (const [key, child] of Object.entries(value))
    refuseIncomplete(child, typeAt(type, key), [...path, key]);
}

/** Converts a value as Terraform does, except that 1.10 does not become the string "1.1". */
function converted(value: Json, { kind }: Type): string | number | boolean | undefined {
  if (typeof value === 'object') return undefined;
  if (kind === 'any' || kind === typeof value) return Object.is(value, -0) ? 0 : value;
  if (kind === 'string')
    return typeof value === 'boolean' || Number.isSafeInteger(value) ? String(value) : undefined;
  if (kind === 'bool') return /^(?:true|false)$/.test(String(value)) ? String(value) === 'true' : undefined;
  const isNumeric = kind === 'number' && /^-?(?=[\d.]{1,15}$)\d+(?:\.\d+)?$/.test(String(value));
  return isNumeric ? Number(value) + 0 : undefined;
}

/** The elements of a `list(any)` or `map(any)` must all have one type. */
function uniform<T extends Json | undefined>(items: T[], type: Type, path: JsonPath): T[] {
  if (!('element' in type) || type.element.kind !== 'any') return items;
  const present = items.filter((item) => item !== null);
  const shapes = new Set(present.map((item) => (typeof item === 'object' ? Array.isArray(item) : 'scalar')));
  if (shapes.size > 1) throw wrongType(path, type, 'its elements would be of different types');
  return items;
}

function covers(list: Json[], items: Json[]): boolean {
  const present = new Set(list.map((item) => JSON.stringify(item)));
  return items.every((item) => present.has(JSON.stringify(item)));
}

function wrongType(path: JsonPath, type: Type, found: string): Refusal {
  const wanted = quoted(typeName(type));
  return new Refusal(
    'cannot-edit',
    `${nameOf(path)} has the type ${wanted}, but ${found}`,
    `Give a value of type ${wanted}.`,
  );
}

function typeName(type: Type): string {
  if (type.kind === 'tuple') return `tuple([${type.elements.map(typeName).join(', ')}])`;
  return 'element' in type ? `${type.kind}(${typeName(type.element)})` : type.kind;
}

function describe(value: Json): string {
  if (Array.isArray(value)) return `a list of ${count(value.length, 'item')}`;
  return isObject(value) ? 'a map' : `a ${typeof value}`;
}
