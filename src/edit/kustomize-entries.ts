import { type FieldChange, isImageField, isReplicasField } from '../model/field-diff.ts';
import { type ImageRef, parseImage } from '../model/image.ts';
import { type Json, listAt, stringAt, valueAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import type { Candidate, Place } from './place.ts';
import type { YamlEdit } from './yaml/splice.ts';

/** Edits to the `images` and `replicas` entries of one kustomization. */
export function* existingEntries(
  layer: Place,
  object: KubeObject,
  change: FieldChange,
): Generator<Candidate | undefined> {
  const images = imagesOf(change);
  for (const [index, entry] of listAt(layer.value, 'images').entries()) {
    if (images && (stringAt(entry, 'newName') ?? stringAt(entry, 'name')) === images.from.name) {
      yield layer.edit(...imageEdits(entry, index, images.from, images.to));
    }
  }
  if (!isReplicasField(change.path) || change.to === undefined) return;
  for (const [index, entry] of listAt(layer.value, 'replicas').entries()) {
    if (refOf(object).name.includes(stringAt(entry, 'name') ?? '\0')) {
      yield layer.edit({ op: 'set', path: ['replicas', index, 'count'], value: change.to });
    }
  }
}

export function* newEntries(
  overlay: Place,
  names: string[],
  change: FieldChange,
): Generator<Candidate | undefined> {
  const images = imagesOf(change);
  if (images) {
    const { from, to } = images;
    const newName = to.name === from.name ? undefined : to.name;
    const keys = Object.entries({ name: from.name, newName, newTag: to.tag, digest: to.digest });
    yield append(overlay, 'images', Object.fromEntries(keys.filter(([, value]) => value !== undefined)));
  }
  if (!isReplicasField(change.path) || change.to === undefined) return;
  for (const name of names) yield append(overlay, 'replicas', { name, count: change.to });
}

export function append(layer: Place, key: string, value: Json): Candidate | undefined {
  const { length } = listAt(layer.value, key);
  return layer.edit(
    length === 0 ? { op: 'set', path: [key], value: [value] } : { op: 'insert', path: [key, length], value },
  );
}

function imagesOf({ path, from, to }: FieldChange): { from: ImageRef; to: ImageRef } | undefined {
  if (!isImageField(path) || typeof from !== 'string' || typeof to !== 'string') return undefined;
  return { from: parseImage(from), to: parseImage(to) };
}

function imageEdits(entry: Json, index: number, from: ImageRef, to: ImageRef): YamlEdit[] {
  // `newTag` alone drops the digest, and `digest` alone drops the tag, so they are written together.
  const sameVersion = from.tag === to.tag && from.digest === to.digest;
  const wanted = {
    ...(from.name !== to.name && { newName: to.name === stringAt(entry, 'name') ? undefined : to.name }),
    ...(!sameVersion && { newTag: to.tag, digest: to.digest }),
  };
  return Object.entries(wanted).flatMap(([key, value]): YamlEdit[] => {
    if (valueAt(entry, key) === value) return [];
    const path = ['images', index, key];
    return [value === undefined ? { op: 'remove', path } : { op: 'set', path, value }];
  });
}
