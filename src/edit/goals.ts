import { isDeepStrictEqual } from 'node:util';
import { diffFields, type FieldChange, locate, type Step } from '../model/field-diff.ts';
import { mapStrings } from '../model/json-edit.ts';
import { isObject, type Json, stringAt, valueAt } from '../model/json.ts';
import { type KubeObject, withoutHash } from '../model/object.ts';
import { isReleaseObject } from '../model/release.ts';
import type { Wish } from '../model/wish.ts';

const EMPTY_IS_ABSENT = /^(?:labels|annotations|data|resources|requests|limits|metadata|values)$/;

/** The single values that a wish changes. An added map or list is split up, since each part may be decided elsewhere. */
export function fieldsOf({ before, wanted }: Wish): FieldChange[] {
  if (!before || !wanted) return [{ path: [], from: before, to: wanted }];
  const split = (change: FieldChange): FieldChange[] => {
    const { path, from, to } = change;
    const isAdded = (from ?? undefined) === undefined && typeof path.at(-1) === 'string';
    const parts =
      isAdded && (isObject(to) || (Array.isArray(to) && !isReleaseObject(wanted)))
        ? diffFields(Array.isArray(to) ? [] : {}, to, path)
        : [];
    return parts.length === 0 || parts[0]?.path.length === path.length ? [change] : parts.flatMap(split);
  };
  return diffFields(before, wanted)
    .filter(({ path, from, to }) => isReleaseObject(wanted) || !isSame(from, to, path))
    .flatMap(split);
}

export function valueOfField(object: Json | undefined, path: readonly Step[]): Json | undefined {
  const found = locate(object, path);
  return found.length === path.length ? valueAt(object, ...found) : undefined;
}

/** Whether a rendered object has what a wish asks for at one field. A new object may have gained more from its overlay. */
export function isGranted(rendered: KubeObject | undefined, { path, to }: FieldChange): boolean {
  if (path.length === 0 && rendered && to !== undefined)
    return diffFields(plain(to, ''), plain(rendered, '')).every(({ from }) => from === undefined);
  const value = valueOfField(rendered, path);
  // In a chart's values, null and an empty list say something that absence does not.
  return rendered && isReleaseObject(rendered) && to !== undefined
    ? isDeepStrictEqual(value, to)
    : isSame(value, to, path);
}

/** The same to Kubernetes and to a person: apart from nulls, empty lists and the hashes in generated names. */
export function isSame(a: Json | undefined, b: Json | undefined, path: readonly Step[]): boolean {
  const last = path.at(-1);
  const key = typeof last === 'string' ? last : '';
  return isDeepStrictEqual(plain(a, key), plain(b, key));
}

function plain(value: Json | undefined, key: string): Json | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value))
    return value.length === 0 ? undefined : value.map((item) => plain(item, '') ?? null);
  if (!isObject(value)) return mapStrings(value, withoutHash);
  const entries = Object.entries(value)
    .map(([name, child]) => [name, plain(child, name)] as const)
    .filter(([, child]) => child !== undefined);
  return entries.length === 0 && EMPTY_IS_ABSENT.test(key) ? undefined : Object.fromEntries(entries);
}

/** Labels and checksums that a chart works out from its values. They follow a change, and are not a second one. */
export function isDerived({ path, to }: FieldChange, causes: readonly FieldChange[]): boolean {
  const [holder, map, key] = path.slice(-3);
  if (holder !== 'metadata' || (map !== 'labels' && map !== 'annotations') || typeof key !== 'string')
    return false;
  const echoes = (cause: FieldChange): boolean =>
    typeof to === 'string' &&
    to !== '' &&
    (stringAt(cause.to) ?? JSON.stringify(cause.to ?? '')).includes(to);
  return (
    /checksum|hash|sha\d*\b|digest|(?:^|[/.-])(?:version|chart)$/i.test(key) ||
    causes.some((cause) => cause.path !== path && echoes(cause))
  );
}
