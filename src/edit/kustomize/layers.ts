import { posix } from 'node:path';
import { listAt, stringAt } from '../../util/json.ts';
import { type KubeObject, refOf, withoutHash } from '../../kube/object.ts';
import type { KustomizeFiles } from '../../model/source.ts';
import { manifestsOf } from '../manifest.ts';
import { EditableValue } from '../editable-value.ts';

/** A kustomization, or a controller's settings in the shape of one. */
export interface Layer {
  place: EditableValue;
  /** Where its paths start. Null for a controller's settings, which name no files. */
  folder: string | null;
  imagesAsText: boolean;
}

/** In the order in which they win. */
export function layersOf({ overrides, kustomizations }: KustomizeFiles): Layer[] {
  return [
    ...overrides.map(({ valueSource, imagesAsText }) => ({
      place: EditableValue.of(valueSource),
      folder: null,
      imagesAsText,
    })),
    ...kustomizations.flatMap((file) =>
      EditableValue.allIn(file)
        .filter(({ value }) => value !== null)
        .map((place) => ({ place, folder: posix.dirname(file.path), imagesAsText: false })),
    ),
  ];
}

/** Where something may be added for this target alone: its own kustomization, or else its controller's settings. */
export function overlaysOf(files: KustomizeFiles, layers: Layer[]): Layer[] {
  const own = files.isGenerated ? undefined : layers.find(({ folder }) => folder !== null);
  return own || files.isGenerated
    ? [...(own ? [own] : []), ...layers.filter(({ folder }) => folder === null)]
    : [];
}

/** Among a controller's settings a list replaces the one below it, so it may grow only where it already is. */
export function mayExtend(overlay: Layer, layers: Layer[], key: string): boolean {
  const hasList = ({ place }: Layer): boolean => listAt(place.value, key).length > 0;
  return (
    overlay.folder !== null || hasList(overlay) || !layers.some((one) => one.folder === null && hasList(one))
  );
}

/** An overlay knows an object by the name in its manifest, or by one that a lower layer gave it. */
export function namesOf({ manifests }: KustomizeFiles, object: KubeObject): string[] {
  const written = manifestsOf(manifests, object).flatMap(
    ({ value }) => stringAt(value, 'metadata', 'name') ?? [],
  );
  return [...new Set([...written.slice(0, 1), withoutHash(refOf(object).name)])];
}
