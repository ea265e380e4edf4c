import { createRequire } from 'node:module';
import { appManifest } from '../../../src/github/app-manifest.ts';

// Node's own loader keeps the validators from one test file to the next.
export const { operationFor, requirePublished, restValidator, webhookValidator } = createRequire(
  import.meta.url,
)('./validators.cjs');

const NEEDED = requirePublished('@octokit/app-permissions/generated/api.github.com.json').paths;
const GRANTED = appManifest().default_permissions;
/** Proviso does without these. They succeed only where an owner has granted more than the manifest asks for. */
const OPTIONAL = new Set(['GET /repos/{owner}/{repo}/branches/{branch}/protection']);
const editionOf = ({ isEnterprise }) => (isEnterprise ? 'ghes-3.19' : 'api.github.com');

function faultsIn(subject, validate, value): string[] {
  if (!validate || validate(value)) return [];
  // The error at the deepest place is the one that a choice of schemas came closest with.
  const [{ instancePath, message, params }] = validate.errors.toSorted(
    (a, b) => b.instancePath.length - a.instancePath.length,
  );
  return [`${subject}: ${instancePath.replaceAll(/\d+/g, 'N')} ${message} ${JSON.stringify(params)}`];
}

/** The published list is older than some routes. For those, only the stand-in's own table of permissions holds. */
function missingPermission(name, method, path): string[] {
  const { permission, access } = NEEDED[path]?.[method] ?? {};
  return !permission || OPTIONAL.has(name) || ['write', access].includes(GRANTED[permission])
    ? []
    : [`${name}: needs ${permission}: ${access}`];
}

/** Tests send bad requests on purpose, so of the requests only Proviso's are checked. Every reply is. */
export function violationsOfCall(call): string[] {
  const { method, path, query, body, userAgent, actor, status, reply } = call;
  // GraphQL and the manifest's form are not part of the REST description.
  if (/\/(?:graphql|settings\/apps\/new)$/.test(path)) return [];
  const edition = editionOf(call);
  const isProviso = /^(?:proviso|probot)\b/i.test(userAgent);
  const operation = operationFor(edition, method, path);
  if (!operation)
    return isProviso || status < 400 ? [`${method} ${path}: ${edition} has no such operation`] : [];
  const name = `${method} ${operation.path}`;
  const check = (part, value) => faultsIn(`${name}, ${part}`, restValidator(edition, operation, part), value);
  const isDocumented = operation.statuses.includes(status);
  return [
    ...(isProviso ? [...check('query', { ...query }), ...(body ? check('body', JSON.parse(body)) : [])] : []),
    ...(isProviso && actor === 'app' && !operation.isForApps && !call.isByJwt
      ? [`${name}: not for Apps`]
      : []),
    ...(isProviso && actor === 'app' && status < 400 ? missingPermission(name, method, operation.path) : []),
    // The description leaves out many refusals, and most 304s.
    ...(!isDocumented && status < 300 ? [`${name}: no status ${status}`] : []),
    ...(isDocumented && reply ? check(status, JSON.parse(reply)) : []),
  ];
}

export function violationsOfWebhook(webhook): string[] {
  const { event, action, body } = webhook;
  const name = `webhook ${event} ${action ?? ''}`.trim();
  const validate = webhookValidator(editionOf(webhook), event, action);
  return validate ? faultsIn(name, validate, JSON.parse(body)) : [`${name}: no such event`];
}
