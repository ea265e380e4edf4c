import { posix } from 'node:path';
import { type JsonEdit, withValue } from '../../util/json-edit.ts';
import { type Json, listAt, stringAt } from '../../util/json.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import type { KustomizeFiles } from '../../model/source.ts';
import { append } from '../field-edit.ts';
import { addedToFolder, fileNameFor, manifestsOf, withoutDocument } from '../manifest.ts';
import {
  type Candidate,
  mayDescribe,
  type Offers,
  EditableValue,
  together,
  writing,
  yamlOf,
} from '../editable-value.ts';
import { generatorsFor } from './generators.ts';
import type { Layer } from './layers.ts';
import { PATCH_LISTS } from './patches.ts';

/** A new file, listed in the overlay, under the name that the overlay's prefix and suffix turn into the wanted one. */
export function* addedResource(files: KustomizeFiles, overlays: Layer[], object: KubeObject): Offers {
  let { name } = refOf(object);
  for (const { place } of overlays.toReversed()) {
    const [prefix = '', suffix = ''] = [
      stringAt(place.value, 'namePrefix'),
      stringAt(place.value, 'nameSuffix'),
    ];
    if (name.startsWith(prefix) && name.endsWith(suffix))
      name = name.slice(prefix.length, name.length - suffix.length);
  }
  const written = withValue(object, ['metadata', 'name'], name);
  if (files.isGenerated) return yield* addedToFolder(files.folder, [], written);
  const own = overlays.find(({ folder }) => folder !== null);
  if (!own) return;
  const file = fileNameFor(written);
  const dotted = stringAt(own.place.value, 'resources', 0)?.startsWith('./') ? './' : '';
  yield together(
    writing(posix.join(files.folder, file), yamlOf(written)),
    append(own.place, 'resources', dotted + file),
  );
}

/** The manifest or the generator, with the entries and patches that would be left pointing at nothing. */
export function* removedResource(files: KustomizeFiles, layers: Layer[], object: KubeObject): Offers {
  const patchFiles = files.patches.filter((file) =>
    EditableValue.allIn(file).every(({ value }) => value === null || isAbout(value, object)),
  );
  for (const manifest of manifestsOf(files.manifests, object)) {
    const removal = withoutDocument(manifest);
    const emptied =
      removal && 'files' in removal
        ? [...removal.files].flatMap(([path, text]) => (text === null ? [path] : []))
        : [];
    const gone = new Set([...emptied, ...patchFiles.map(({ path }) => path)]);
    const tidied = layers.flatMap((layer) => tidy(layer, gone, manifest.value) ?? []);
    yield together(removal, ...patchFiles.map(({ path }) => writing(path, null)), ...tidied);
  }
  for (const { place } of layers)
    for (const generator of generatorsFor(place, { object })) yield generator.set(undefined);
}

function isAbout(patch: Json | undefined, object: KubeObject): boolean {
  return mayDescribe(patch, object) && refOf(object).name.endsWith(stringAt(patch, 'metadata', 'name') ?? '');
}

function tidy(
  { place, folder }: Layer,
  goneFiles: ReadonlySet<string>,
  manifest: Json | undefined,
): Candidate | undefined {
  const [kind, name] = [stringAt(manifest, 'kind'), stringAt(manifest, 'metadata', 'name')];
  const isLeftOver = (key: string, entry: Json): boolean => {
    const path = typeof entry === 'string' ? entry : stringAt(entry, 'path');
    if (path !== undefined && goneFiles.has(posix.join(folder ?? '', path))) return true;
    if (key === 'replicas') return stringAt(entry, 'name') === name && kind !== 'Service';
    return (
      path === undefined &&
      stringAt(entry, 'target', 'kind') === kind &&
      stringAt(entry, 'target', 'name') === name
    );
  };
  const edits = ['resources', 'replicas', ...PATCH_LISTS].flatMap((key): JsonEdit[] => {
    const entries = listAt(place.value, key);
    const leftOver = [...entries.keys()]
      .filter((index) => isLeftOver(key, entries[index] ?? null))
      .toReversed();
    if (leftOver.length > 0 && leftOver.length === entries.length && key !== 'resources')
      return [{ op: 'remove', path: [key] }];
    return leftOver.map((index) => ({ op: 'remove', path: [key, index] }));
  });
  return folder === null ? undefined : place.edit(...edits);
}
