import { upTo } from './application.ts';

/** These keep pods waiting for a node, a driver or a person, and so the controller would never finish. */
const NEVER_FINISHES = new Set(
  'paused suspend managedBy nodeName schedulingGates readinessGates activeDeadlineSeconds'.split(' '),
);
/** These would make it another object, or belong to the server. */
const NOT_CONTENT = new Set(['apiVersion', 'kind', 'metadata', 'status']);

/** The API server's own description of the kinds that scenarios use. */
export async function readSchemas(api) {
  const groups = ['api/v1', 'apis/apps/v1', 'apis/batch/v1', 'apis/autoscaling/v2'];
  const documents = await Promise.all(groups.map((group) => api.get(`/openapi/v3/${group}`)));
  return Object.assign({}, ...documents.map(({ components }) => components.schemas));
}

/** Sets one field that the server's OpenAPI has for the object's kind, and returns its path. The value may be invalid. */
export function setAnyField(dice, schemas, object) {
  const path: string[] = [];
  const resolved = (schema) => {
    const name = (schema.$ref ?? schema.allOf?.[0].$ref)?.split('/').at(-1);
    return name ? { ...schemas[name], name } : schema;
  };
  function changed(written, value, isOnPath) {
    const schema = resolved(written);
    if (schema.items) return [changed(schema.items, value?.[0], isOnPath), ...(value ?? []).slice(1)];
    if (schema.additionalProperties)
      return {
        ...value,
        [schema.additionalProperties.type ? 'extra' : 'cpu']: changed(
          schema.additionalProperties,
          undefined,
          false,
        ),
      };
    if (!schema.properties) return scalar(dice, schema, value);
    const result = { ...value };
    const keys = Object.keys(schema.properties).filter(
      (key) => !NEVER_FINISHES.has(key) && !NOT_CONTENT.has(key),
    );
    if (isOnPath && keys.length > 0) {
      // Most fields lie below the ones that a manifest already has.
      const deeper = keys.filter((key) => typeof result[key] === 'object' && key !== 'selector');
      const key = dice.pick(deeper.length > 0 && dice.chance(0.55) ? deeper : keys);
      path.push(key);
      result[key] = changed(schema.properties[key], result[key], true);
    }
    for (const key of schema.required ?? [])
      result[key] ??= changed(schema.properties[key], undefined, false);
    return result;
  }
  const [, root] = Object.entries(schemas).find(([name]) =>
    name.endsWith(`.${object.apiVersion.split('/').at(-1)}.${object.kind}`),
  )!;
  Object.assign(object, changed(root, object, true));
  return path.join('.');
}

function scalar(dice, schema, value) {
  const others = (schema.enum ?? []).filter((one) => one !== value);
  if (others.length > 0) return dice.pick(others);
  if (schema.type === 'boolean') return !value;
  if (schema.name?.endsWith('.Quantity')) return '2';
  return schema.type === 'string' ? 'other' : upTo(dice, 1, 3);
}
