// Turns a schema of GitHub's OpenAPI descriptions into JSON Schema that is closed: a field that is not declared is an error.

const KEPT = ['type', 'enum', 'const', 'format', 'pattern', 'minimum', 'maximum'].concat(
  ['Length', 'Items', 'Properties'].flatMap((what) => [`min${what}`, `max${what}`]),
);

/** The stand-in leaves out fields that Proviso does not read, so its own payloads are checked with `mayOmit`. */
function closedSchema(description, root, { mayOmit }) {
  const definitions = {};

  function convert(given, isOpen = false) {
    if (given.$ref) {
      const name = given.$ref.split('/').at(-1);
      if (!(name in definitions)) {
        definitions[name] = true;
        definitions[name] = convert(resolve(description, given));
      }
      return { $ref: `#/definitions/${name}` };
    }
    const source = flattened(description, given);
    const { properties, additionalProperties: others, items, required, nullable } = source;
    const choices = source.oneOf ?? source.anyOf;
    const schema = Object.fromEntries(KEPT.filter((key) => key in source).map((key) => [key, source[key]]));
    if (properties) schema.properties = mapValues(properties, (one) => convert(one));
    if (typeof others === 'object') schema.additionalProperties = convert(others);
    else if (others === undefined && !isOpen && Object.keys(properties ?? {}).length > 0)
      schema.additionalProperties = false;
    if (items) schema.items = convert(items);
    if (required && !mayOmit) schema.required = required;
    // Beside an object's own properties, a choice only adds conditions on some of them.
    if (choices) schema.anyOf = choices.map((one) => convert(one, properties !== undefined));
    return nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
  }

  return { allOf: [convert(root)], definitions };
}

function resolve(description, node) {
  if (!node?.$ref) return node;
  const [, , kind, name] = node.$ref.split('/');
  return resolve(description, description.components[kind][name]);
}

/** The parts of an `allOf` become one schema, since each would otherwise refuse the fields of the others. */
function flattened(description, { allOf, ...own }) {
  if (!allOf) return own;
  const parts = [own, ...allOf.map((part) => flattened(description, resolve(description, part)))];
  const fields = Object.groupBy(
    parts.flatMap(({ properties = {} }) => Object.entries(properties)),
    ([name]) => name,
  );
  const merged = Object.assign({}, ...parts.toReversed());
  if (merged.properties)
    merged.properties = mapValues(fields, (all) =>
      all.length > 1 ? { allOf: all.map(([, one]) => one) } : all[0][1],
    );
  return { ...merged, required: [...new Set(parts.flatMap(({ required = [] }) => required))] };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

module.exports = { closedSchema, resolve };
