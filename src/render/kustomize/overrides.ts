import { filterAsync } from '../../util/filter-async.ts';
import { parseImage } from '../../kube/image.ts';
import {
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../util/json.ts';
import { compareText } from '../../util/words.ts';
import type { Inputs } from '../inputs.ts';

/** What `kustomize edit` does for the `kustomize` settings of an Argo CD source. */
export function withArgoSettings(
  kustomization: JsonObject,
  settings: JsonObject,
  expand: (text: string) => string,
): JsonObject {
  const expanded = (key: string): JsonObject | undefined => {
    const map = objectAt(settings, key);
    return (
      map && Object.fromEntries(Object.keys(map).map((name) => [name, expand(stringAt(map, name) ?? '')]))
    );
  };
  const pairs = expanded('commonLabels');
  const images = stringsAt(settings, 'images').map((text) =>
    imageEntryOf(expand(text), listAt(kustomization, 'images')),
  );
  const labels = settings.labelWithoutSelector === true &&
    pairs && [{ pairs, includeTemplates: settings.labelIncludeTemplates === true }];
  const replicas = listAt(settings, 'replicas').map((entry) => ({
    name: valueAt(entry, 'name'),
    count: Number(valueAt(entry, 'count')),
  }));
  const result = laidOver(kustomization, {
    set: { namespace: settings.namespace, namePrefix: settings.namePrefix, nameSuffix: settings.nameSuffix },
    merge: {
      commonLabels: labels ? undefined : pairs,
      commonAnnotations:
        settings.commonAnnotationsEnvsubst === true
          ? expanded('commonAnnotations')
          : objectAt(settings, 'commonAnnotations'),
    },
    append: {
      labels: labels || [],
      patches: listAt(settings, 'patches'),
      components: listAt(settings, 'components'),
    },
    byName: { images, replicas },
  });
  if (images.length === 0) return result;
  // The command sorts the images, and their order decides where one is renamed to another's name.
  const nameOf = (image: Json): string => stringAt(image, 'name') ?? '';
  return {
    ...result,
    images: listAt(result, 'images').toSorted((a, b) => compareText(nameOf(a), nameOf(b))),
  };
}

/** What Flux writes into a kustomization for a Kustomization's spec, or for a HelmRelease's post-renderer. */
export function withFluxSettings(
  kustomization: JsonObject,
  spec: JsonObject,
  mergesImages = false,
): JsonObject {
  const ownEntry = (image: Json): Json | undefined =>
    listAt(kustomization, 'images').find(
      (own) => mergesImages && stringAt(own, 'name') === stringAt(image, 'name'),
    );
  const images = listAt(spec, 'images').map((image) => ({
    ...objectAt(ownEntry(image)),
    ...objectAt(image),
  }));
  return laidOver(kustomization, {
    set: { namespace: spec.targetNamespace, namePrefix: spec.namePrefix, nameSuffix: spec.nameSuffix },
    merge: {},
    append: { patches: listAt(spec, 'patches'), components: listAt(spec, 'components') },
    byName: { images },
  });
}

/** Without the components that are not there, where the settings allow that. */
export async function withPresentComponents(
  settings: JsonObject,
  folder: string,
  inputs: Inputs,
): Promise<JsonObject> {
  if (settings.ignoreMissingComponents !== true) return settings;
  const isPresent = async (path: string): Promise<boolean> =>
    (await inputs.follow(`${folder}/${path}`)) !== undefined;
  return { ...settings, components: await filterAsync(stringsAt(settings, 'components'), isPresent) };
}

/** `old=new:tag`, `name:tag` or `name@digest`. A `*` keeps that part of the kustomization's own entry. */
function imageEntryOf(text: string, existing: Json[]): Json {
  const [first = '', second] = text.split('=');
  const { name: written, tag, digest } = parseImage(second ?? first);
  const name = second === undefined ? written : first;
  const old = existing.find((entry) => stringAt(entry, 'name') === name);
  const parts = Object.entries({ newName: second === undefined ? undefined : written, newTag: tag, digest });
  return {
    name,
    ...Object.fromEntries(parts.map(([key, part]) => [key, part === '*' ? valueAt(old, key) : part])),
  };
}

interface Changes {
  set: JsonObject;
  merge: Record<string, JsonObject | undefined>;
  append: Record<string, Json[]>;
  byName: Record<string, Json[]>;
}

function laidOver(kustomization: JsonObject, { set, merge, append, byName }: Changes): JsonObject {
  const result = { ...kustomization };
  for (const [key, value] of Object.entries(set)) if (value) result[key] = value;
  for (const [key, map] of Object.entries(merge)) if (map) result[key] = { ...objectAt(result, key), ...map };
  for (const [key, items] of Object.entries(append))
    if (items.length > 0) result[key] = [...listAt(result, key), ...items];
  for (const [key, items] of Object.entries(byName)) {
    const named = new Map([...listAt(result, key), ...items].map((item) => [stringAt(item, 'name'), item]));
    if (items.length > 0) result[key] = [...named.values()];
  }
  return result;
}
