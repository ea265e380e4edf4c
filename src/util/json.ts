export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** A place in a JSON value: keys of maps and positions in lists. */
export type JsonPath = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: Json | undefined, ...path: JsonPath): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof step === 'number') value = Array.isArray(value) ? value[step] : undefined;
    else value = isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  }
  return value;
}

export function stringAt(root: Json | undefined, ...path: JsonPath): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === 'string' ? value : undefined;
}

export function numberAt(root: Json | undefined, ...path: JsonPath): number | undefined {
  const value = valueAt(root, ...path);
  return typeof value === 'number' ? value : undefined;
}

export function objectAt(root: Json | undefined, ...path: JsonPath): JsonObject | undefined {
  const value = valueAt(root, ...path);
  return isObject(value) ? value : undefined;
}

export function listAt(root: Json | undefined, ...path: JsonPath): Json[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}

export function stringsAt(root: Json | undefined, ...path: JsonPath): string[] {
  return listAt(root, ...path).filter((item) => typeof item === 'string');
}
