import { ProvisoError } from '../util/errors.ts';
import { isObject, type Json, type JsonObject, type JsonPath, listAt, valueAt } from '../util/json.ts';
import { isKubeObject, type KubeObject } from '../kube/object.ts';
import { clipped, quoted } from '../util/words.ts';
import { BY_VALUE, type MergeRules, mergeRulesOf } from './merge-keys.ts';

const DIRECTIVE = /^\$(?:patch$|retainKeys$|deleteFromPrimitiveList\/|setElementOrder\/)/;
// Other keys that start with `$`, such as a schema's `$ref`, are data.
const DATA_KEY = /^(?:[^$]|$|\$(?:ref|schema|id|defs|comment)$)/;

/** What `kubectl patch --type strategic` gives, except that a new list item goes last. */
export function strategicMerge(object: KubeObject, patch: JsonObject): KubeObject {
  const merged = mergeMap(structuredClone(object), structuredClone(patch), [], mergeRulesOf(object));
  if (isKubeObject(merged)) return merged;
  return refuse([], 'must leave `apiVersion`, `kind` and `metadata` in place');
}

function mergeValue(old: Json | undefined, patch: Json, path: JsonPath, rules: MergeRules): Json {
  if (isObject(patch)) {
    return mergeMap(isObject(old) && !rules.isReplaced(fieldOf(path)) ? old : {}, patch, path, rules);
  }
  if (!Array.isArray(patch) || !rules.isStrategic(fieldOf(path))) return patch;
  return mergeList(listAt(old), patch, path, rules);
}

function mergeMap(old: JsonObject, patch: JsonObject, path: JsonPath, rules: MergeRules): JsonObject {
  const isStrategic = rules.isStrategic(fieldOf(path));
  const directive = isStrategic ? patchDirective(patch, path) : undefined;
  if (directive === 'delete') return {};
  // A Map, so that `__proto__` is a key like any other.
  const fields = new Map(Object.entries(directive === 'replace' ? {} : old));
  const directives: string[] = [];
  for (const [key, value] of Object.entries(patch)) {
    if (DIRECTIVE.test(key)) directives.push(key);
    else if (isStrategic && !DATA_KEY.test(key)) refuse([...path, key], 'is not a known directive');
    else if (value === null) fields.delete(key);
    else if (value !== undefined) fields.set(key, mergeValue(fields.get(key), value, [...path, key], rules));
  }
  for (const key of directives) {
    if (!isStrategic)
      refuse([...path, key], 'does not work here: a custom resource takes a JSON merge patch');
    if (key !== '$patch') applyDirective(fields, patch, key, path, rules);
  }
  return Object.fromEntries(fields);
}

function applyDirective(
  fields: Map<string, Json | undefined>,
  patch: JsonObject,
  directive: string,
  path: JsonPath,
  rules: MergeRules,
): void {
  const named = patch[directive];
  if (!Array.isArray(named)) refuse([...path, directive], 'must be a list');
  if (directive === '$retainKeys') {
    for (const key of fields.keys()) {
      if (named.includes(key)) continue;
      if (valueAt(patch, key) !== undefined) refuse([...path, key], 'is set, but is not in `$retainKeys`');
      fields.delete(key);
    }
    return;
  }
  const field = directive.slice(directive.indexOf('/') + 1);
  const list = fields.get(field);
  if (!Array.isArray(list)) return;
  const key = rules.keys.get(fieldOf([...path, field])) ?? BY_VALUE;
  const identities = named.map((item) => identityIn(item, key));
  const rank = (item: Json): number => identities.indexOf(identityIn(item, key));
  if (directive.startsWith('$deleteFromPrimitiveList/')) {
    fields.set(
      field,
      list.filter((item) => rank(item) < 0),
    );
    return;
  }
  const ordered = list.filter((item) => rank(item) >= 0).toSorted((a, b) => rank(a) - rank(b));
  fields.set(
    field,
    list.map((item) => (rank(item) < 0 ? item : (ordered.shift() ?? item))),
  );
}

function mergeList(old: Json[], patch: Json[], path: JsonPath, rules: MergeRules): Json[] {
  const key = rules.keys.get(fieldOf(path));
  const items = patch.map((item, index) => {
    const itemPath = [...path, index];
    return { item, itemPath, directive: patchDirective(item, itemPath) };
  });
  const isReplaced = key === undefined || items.some(({ directive }) => directive === 'replace');
  const identify = (item: Json, itemPath: JsonPath): Json => {
    if (key === undefined) refuse(itemPath, 'cannot be deleted alone: this list is replaced whole');
    return identityIn(item, key) ?? refuse(itemPath, key ? `needs its merge key ${quoted(key)}` : 'is null');
  };
  const deleted = new Set<Json | undefined>(
    items
      .filter(({ directive }) => directive === 'delete')
      .map(({ item, itemPath }) => identify(item, itemPath)),
  );
  const merged = isReplaced ? [] : old.filter((item) => !deleted.has(identityIn(item, key)));
  for (const { item, itemPath } of items.filter(({ directive }) => directive === undefined)) {
    const identity = key === undefined ? undefined : identify(item, itemPath);
    const found = isReplaced ? -1 : merged.findIndex((each) => identityIn(each, key) === identity);
    merged[found < 0 ? merged.length : found] = mergeValue(merged[found], item, itemPath, rules);
  }
  return merged;
}

function identityIn(item: Json, key: string): Json | undefined {
  return key === BY_VALUE ? item : valueAt(item, key);
}

function patchDirective(value: Json, path: JsonPath): 'delete' | 'replace' | undefined {
  const directive = valueAt(value, '$patch');
  if (directive === undefined || directive === 'delete' || directive === 'replace') return directive;
  return refuse([...path, '$patch'], 'must be `delete` or `replace`');
}

function fieldOf(path: JsonPath): string {
  return path.filter((step) => typeof step === 'string').join('.');
}

function refuse(path: JsonPath, cause: string): never {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${clipped(step, 60)}`));
  throw new ProvisoError('bad-intent', `${quoted(`patch${steps.join('')}`)} ${cause}`);
}
