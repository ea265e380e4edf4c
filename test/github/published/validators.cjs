// Validators for GitHub's published schemas. Each is compiled when a test first needs it, and kept in the per-user cache.
const { createHash } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
// oxlint-disable-next-line typescript/unbound-method -- this uses no `this`
const { join } = require('node:path');
const { publishedFolder } = require('../../../scripts/lib/cache.cjs');
const { closedSchema, resolve } = require('./json-schema.cjs');

const folder = publishedFolder();
const requirePublished = createRequire(join(folder, 'package.json'));
const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 16);
const compiler = digest(
  [__filename, require.resolve('./json-schema.cjs')].map((file) => readFileSync(file)).join(),
);
const compiled = join(folder, 'compiled', compiler);
const loaded = new Map();
const descriptions = new Map();

/** A description takes about 50 MB once it is parsed, so it is kept only until the next collection. */
function descriptionOf(name, edition) {
  const file = join(folder, 'node_modules/@octokit', name, `generated/${edition}.json`);
  const description = descriptions.get(file)?.deref() ?? JSON.parse(readFileSync(file, 'utf8'));
  descriptions.set(file, new WeakRef(description));
  return description;
}

function cached(key, sourceOf) {
  if (loaded.has(key)) return loaded.get(key);
  const file = join(compiled, `${digest(key)}.cjs`);
  if (!existsSync(file)) {
    mkdirSync(compiled, { recursive: true });
    writeFileSync(`${file}.${process.pid}`, sourceOf());
    renameSync(`${file}.${process.pid}`, file);
  }
  return loaded.set(key, require(file)).get(key);
}

const asModule = (value) => `module.exports = ${JSON.stringify(value)};`;

function validatorSource(description, schema, { mayOmit = false, coerceTypes = false }) {
  if (!schema) return asModule(null);
  const Ajv = requirePublished('ajv');
  const code = { source: true, optimize: false };
  const ajv = new Ajv({
    strict: false,
    logger: false,
    validateSchema: false,
    inlineRefs: false,
    coerceTypes,
    code,
  });
  requirePublished('ajv-formats')(ajv, ['date-time', 'date', 'uri']);
  return requirePublished('ajv/dist/standalone')(
    ajv,
    ajv.compile(closedSchema(description, schema, { mayOmit })),
  );
}

function operationsOf(edition) {
  return cached(`${edition} operations`, () => {
    const description = descriptionOf('openapi', edition);
    const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { parameters = [], responses, 'x-github': notes }]) => {
        const wide = parameters
          .map((one) => resolve(description, one))
          .filter((one) => one['x-multi-segment']);
        const part = (_, name) => (wide.some((one) => one.name === name) ? '.+' : '[^/]+');
        return {
          method: method.toUpperCase(),
          path,
          pattern: `^${path.replaceAll(/\{(.*?)\}/g, part)}$`,
          statuses: Object.keys(responses).map(Number),
          isForApps: notes.enabledForGitHubApps,
        };
      }),
    );
    // Of two that match a request, the one with more fixed text is meant.
    const fixed = ({ path }) => path.replaceAll(/\{.*?\}/g, '').length;
    return asModule(operations.toSorted((a, b) => fixed(b) - fixed(a)));
  });
}

function operationFor(edition, method, path) {
  return operationsOf(edition).find(
    (one) => one.method === method && (one.matcher ??= new RegExp(one.pattern)).test(path),
  );
}

/** `part` is `query`, `body` or the status of a reply. Gives null where the description has no schema for it. */
function restValidator(edition, { method, path }, part) {
  return cached(`${edition} ${method} ${path} ${part}`, () => {
    const description = descriptionOf('openapi', edition);
    const { parameters = [], requestBody, responses } = description.paths[path][method.toLowerCase()];
    if (part !== 'query') {
      const { content } = resolve(description, part === 'body' ? requestBody : responses[part]) ?? {};
      return validatorSource(description, content?.['application/json']?.schema, {
        mayOmit: part !== 'body',
      });
    }
    const inQuery = parameters.map((one) => resolve(description, one)).filter((one) => one.in === 'query');
    const schema = {
      type: 'object',
      properties: Object.fromEntries(inQuery.map((one) => [one.name, one.schema])),
      required: inQuery.filter((one) => one.required).map((one) => one.name),
      maxProperties: inQuery.length,
    };
    return validatorSource(description, schema, { coerceTypes: true });
  });
}

/** Gives null for an event that GitHub does not have. */
function webhookValidator(edition, event, action) {
  const name = [event, action ?? []].flat().join('-').replaceAll('_', '-');
  return cached(`${edition} ${name}`, () => {
    const description = descriptionOf('openapi-webhooks', edition);
    const schema = description.webhooks[name]?.post.requestBody.content['application/json'].schema;
    return validatorSource(description, schema, { mayOmit: true });
  });
}

module.exports = { operationFor, requirePublished, restValidator, webhookValidator };
