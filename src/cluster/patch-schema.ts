import { listAt, objectAt, stringAt } from '../util/json.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** How a field takes a strategic merge patch. A list's fields are those of its items. */
export interface PatchSchema {
  /** Any of `merge`, `replace` and `retainKeys`. */
  strategies: string[];
  mergeKey: string | undefined;
  field: (name: string) => PatchSchema | undefined;
}

interface GroupVersionKind {
  group: string;
  version: string;
  kind: string;
}

const GVK = 'x-kubernetes-group-version-kind';
const STRATEGIC_PATCH = 'application/strategic-merge-patch+json';

/**
 * Reads a kind's schema from the OpenAPI v3 document of its group and version. Undefined for a kind
 * that takes no strategic merge patch, as no custom resource does.
 */
export function patchSchemaOf(openApi: JsonObject, gvk: GroupVersionKind): PatchSchema | undefined {
  const isThisKind = (value: Json | undefined): boolean =>
    (['group', 'version', 'kind'] as const).every((part) => stringAt(value, part) === gvk[part]);
  const isStrategic = Object.values(objectAt(openApi, 'paths') ?? {}).some(
    (path) =>
      isThisKind(objectAt(path, 'patch', GVK)) &&
      objectAt(path, 'patch', 'requestBody', 'content', STRATEGIC_PATCH) !== undefined,
  );
  if (!isStrategic) return undefined;
  const definitions = objectAt(openApi, 'components', 'schemas') ?? {};
  const root = Object.values(definitions).find((definition) => listAt(definition, GVK).some(isThisKind));
  return root === undefined ? undefined : schemaOf(definitions, root);
}

function schemaOf(definitions: JsonObject, property: Json): PatchSchema {
  return {
    strategies: stringAt(property, 'x-kubernetes-patch-strategy')?.split(',') ?? [],
    mergeKey: stringAt(property, 'x-kubernetes-patch-merge-key'),
    field: (name) => {
      const type = dereference(definitions, objectAt(property, 'items') ?? property);
      const child = objectAt(type, 'properties', name) ?? objectAt(type, 'additionalProperties');
      return child && schemaOf(definitions, child);
    },
  };
}

function dereference(definitions: JsonObject, property: Json): Json | undefined {
  const reference = stringAt(property, '$ref') ?? stringAt(property, 'allOf', 0, '$ref');
  if (reference === undefined) return property;
  return objectAt(definitions, reference.replace('#/components/schemas/', ''));
}
