import type { FieldChange } from '../../kube/field-diff.ts';
import { type ImageRef, parseImage } from '../../kube/image.ts';
import { type JsonObject, type JsonPath, stringAt, valueAt } from '../../util/json.ts';
import type { Assignment } from './layers.ts';

const TAG_KEY = /^(?:tag|imageTag|version)$/;
const NAME_KEYS = ['repository', 'repo', 'name', 'image'];

/** Charts keep an image whole, or split it into registry, repository, tag and digest in several ways. */
export function imageGuesses(values: JsonObject, keys: JsonPath[], change: FieldChange): Assignment[][] {
  if (typeof change.from !== 'string' || typeof change.to !== 'string') return [];
  const [from, to] = [parseImage(change.from), parseImage(change.to)];
  const whole = keys
    .filter((path) => valueAt(values, ...path) === change.from)
    .map((path) => [{ path, value: change.to }]);
  const tagKeys = [
    ...keys.filter(
      (key) => TAG_KEY.test(String(key.at(-1))) && (key.at(-1) !== 'version' || /image/i.test(key.join())),
    ),
    ...keys.filter((key) => key.at(-1) === 'repository').map((key) => [...key.slice(0, -1), 'tag']),
  ];
  // One that holds this image's name or tag is far likelier than one that is empty or another's.
  const likeness = (key: JsonPath): number =>
    2 * Number(nameKeyOf(values, key.slice(0, -1), from) !== undefined) +
    Number(String(stringAt(values, ...key)).startsWith(from.tag ?? '\0'));
  const best = Math.max(0, ...tagKeys.map(likeness));
  const split = tagKeys
    .filter((key) => likeness(key) >= Math.min(best, 2))
    .toSorted((a, b) => likeness(b) - likeness(a));
  return [...whole, ...split.flatMap((tagKey) => splitGuesses(values, keys, tagKey, from, to))];
}

function splitGuesses(
  values: JsonObject,
  keys: JsonPath[],
  tagKey: JsonPath,
  from: ImageRef,
  to: ImageRef,
): Assignment[][] {
  const parent = tagKey.slice(0, -1);
  const name = from.name === to.name ? [] : nameAssignments(values, parent, from, to);
  if (name === undefined) return [];
  if (from.tag === to.tag && from.digest === to.digest) return [name];
  const inTag = [...name, { path: tagKey, value: [to.tag, to.digest].filter(Boolean).join('@') }];
  const digestKey = keys.find(
    (key) => /^(?:digest|sha)$/.test(String(key.at(-1))) && key.slice(0, -1).join() === parent.join(),
  );
  if (!digestKey || from.digest === to.digest) return [inTag];
  const digest = digestKey.at(-1) === 'sha' ? to.digest?.replace('sha256:', '') : to.digest;
  const apart = [
    ...name,
    ...(to.tag === undefined ? [] : [{ path: tagKey, value: to.tag }]),
    { path: digestKey, value: digest ?? '' },
  ];
  return stringAt(values, ...tagKey)?.includes('@') ? [inTag, apart] : [apart, inTag];
}

function nameKeyOf(values: JsonObject, parent: JsonPath, image: ImageRef): string | undefined {
  return NAME_KEYS.find((key) => `/${image.name}`.endsWith(`/${stringAt(values, ...parent, key)}`));
}

function nameAssignments(
  values: JsonObject,
  parent: JsonPath,
  from: ImageRef,
  to: ImageRef,
): Assignment[] | undefined {
  const key = nameKeyOf(values, parent, from) ?? 'repository';
  const path = [...parent, key];
  const prefix = from.name.slice(0, from.name.length - (stringAt(values, ...path) || from.name).length);
  if (to.name.startsWith(prefix)) return [{ path, value: to.name.slice(prefix.length) }];
  const slash = to.name.indexOf('/');
  if (slash < 0) return undefined;
  return [
    { path, value: to.name.slice(slash + 1) },
    { path: [...parent, 'registry'], value: to.name.slice(0, slash) },
  ];
}
