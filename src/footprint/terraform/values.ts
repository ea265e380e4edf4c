import { isObject, type Json, listAt, objectAt } from '../../util/json.ts';

export function memoized<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, { value: T }>();
  return (key) => {
    const entry = known.get(key) ?? { value: compute(key) };
    known.set(key, entry);
    return entry.value;
  };
}

export function parsedJson(text: string): Json | undefined {
  try {
    const value: Json = JSON.parse(text);
    return value;
  } catch {
    return undefined;
  }
}

export function membersOf(parent: Json | undefined, key: string): [string, Json | undefined][] {
  return Object.entries(objectAt(parent, key) ?? {});
}

/** The resources of a module in a state or in planned values, with those of its child modules. */
export function resourcesIn(module: Json | undefined): Json[] {
  return [...listAt(module, 'resources'), ...listAt(module, 'child_modules').flatMap(resourcesIn)];
}

/** Every value at a path of keys. It looks into the lists in which Terraform puts nested blocks. */
export function allAt(value: Json | undefined, ...keys: string[]): Json[] {
  if (Array.isArray(value)) return value.flatMap((item) => allAt(item, ...keys));
  if (value === undefined || value === null) return [];
  const [key, ...rest] = keys;
  if (key === undefined) return [value];
  return isObject(value) && Object.hasOwn(value, key) ? allAt(value[key], ...rest) : [];
}

export function textsAt(value: Json | undefined, ...keys: string[]): string[] {
  return allAt(value, ...keys).flatMap((item) => (typeof item === 'object' ? [] : String(item)));
}

/** Whether a mask marks what is at a path of keys, something above it or something below it. */
export function isMarked(mask: Json | undefined, ...keys: string[]): boolean {
  if (Array.isArray(mask)) return mask.some((item) => isMarked(item, ...keys));
  if (!isObject(mask)) return mask === true;
  const [key, ...rest] = keys;
  return key === undefined
    ? Object.values(mask).some((child) => isMarked(child))
    : isMarked(mask[key], ...rest);
}

/** Only `*` is special, since addresses hold brackets. */
export function globPattern(globs: readonly string[]): RegExp {
  const sources = globs.map((glob) => glob.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replace(/\*+/g, '.*'));
  return new RegExp(sources.length > 0 ? `^(?:${sources.join('|')})$` : '(?!)');
}

/** The tables write their lists as words between spaces. */
export function wordsOf(list: string): string[] {
  return list.match(/\S+/g) ?? [];
}
