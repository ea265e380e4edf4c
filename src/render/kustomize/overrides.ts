import { parseImage } from '../../model/image.ts';
import {
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../model/json.ts';

/** What `kustomize edit` does for the `kustomize` settings of an Argo CD source. */
export function withArgoSettings(kustomization: JsonObject, settings: JsonObject): JsonObject {
  const pairs = objectAt(settings, 'commonLabels');
  const labels = settings.labelWithoutSelector === true &&
    pairs && [{ pairs, includeTemplates: settings.labelIncludeTemplates === true }];
  const replicas = listAt(settings, 'replicas').map((entry) => ({
    name: valueAt(entry, 'name'),
    count: Number(valueAt(entry, 'count')),
  }));
  return laidOver(kustomization, {
    set: { namespace: settings.namespace, namePrefix: settings.namePrefix, nameSuffix: settings.nameSuffix },
    merge: {
      commonLabels: labels ? undefined : pairs,
      commonAnnotations: objectAt(settings, 'commonAnnotations'),
    },
    append: {
      labels: labels || [],
      patches: listAt(settings, 'patches'),
      components: listAt(settings, 'components'),
    },
    byName: { images: stringsAt(settings, 'images').map(imageEntryOf), replicas },
  });
}

/** What Flux writes into a kustomization for a Kustomization's spec, or for a HelmRelease's post-renderer. */
export function withFluxSettings(kustomization: JsonObject, spec: JsonObject): JsonObject {
  return laidOver(kustomization, {
    set: { namespace: spec.targetNamespace, namePrefix: spec.namePrefix, nameSuffix: spec.nameSuffix },
    merge: {},
    append: { patches: listAt(spec, 'patches'), components: listAt(spec, 'components') },
    byName: { images: listAt(spec, 'images') },
  });
}

/** `old=new:tag`, `name:tag` or `name@digest`. */
function imageEntryOf(text: string): Json {
  const [first = '', second] = text.split('=');
  const { name, tag, digest } = parseImage(second ?? first);
  return {
    name: second === undefined ? name : first,
    newName: second === undefined ? undefined : name,
    newTag: tag,
    digest,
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
