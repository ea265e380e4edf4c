import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { calculateJwkThumbprint, exportJWK, type JWK, type JWTPayload, SignJWT } from 'jose';
import { tokenIn } from './accounts.ts';
import type { Hub } from './hub.ts';
import type { Run } from './records.ts';

const ALGORITHM = 'RS256';
const LIFETIME_SECONDS = 300;

export function workflowRef(hub: Hub, run: Run): string {
  return `${hub.repository}/${run.workflowPath}@${run.ref}`;
}

export function idTokenRequestUrl(hub: Hub, run: Run): string {
  return `${hub.oidc.issuer}/idtoken/${run.id}?api-version=2.0`;
}

export async function oidcToken(
  hub: Hub,
  run: Run,
  audience: string,
  overrides: JWTPayload = {},
): Promise<string> {
  const { kid } = await publicKey(hub);
  return new SignJWT({ ...claimsOf(hub, run), aud: audience, ...overrides })
    .setProtectedHeader({ alg: ALGORITHM, typ: 'JWT', kid })
    .sign(hub.oidc.keys.privateKey);
}

export function oidcRoutes(hub: Hub): Hono {
  const { issuer } = hub.oidc;
  const routes = new Hono().basePath(new URL(issuer).pathname);
  routes.get('/.well-known/openid-configuration', (c) =>
    c.json({
      issuer,
      jwks_uri: `${issuer}/.well-known/jwks`,
      subject_types_supported: ['public', 'pairwise'],
      response_types_supported: ['id_token'],
      id_token_signing_alg_values_supported: [ALGORITHM],
      scopes_supported: ['openid'],
    }),
  );
  routes.get('/.well-known/jwks', async (c) => c.json({ keys: [await publicKey(hub)] }));
  routes.get('/idtoken/:run', async (c) => {
    const run = hub.runs.find(
      ({ id, status }) => String(id) === c.req.param('run') && status !== 'completed',
    );
    if (!run || tokenIn(c.req.header('authorization')) !== run.env.ACTIONS_ID_TOKEN_REQUEST_TOKEN) {
      return c.json({ message: 'The request token is not that of a running job.' }, 401);
    }
    const audience = c.req.query('audience') ?? `${hub.web}/${hub.accounts.owner.login}`;
    return c.json({ value: await oidcToken(hub, run, audience) });
  });
  return routes;
}

async function publicKey(hub: Hub): Promise<JWK> {
  const key = await exportJWK(hub.oidc.keys.publicKey);
  return { ...key, kid: await calculateJwkThumbprint(key), alg: ALGORITHM, use: 'sig' };
}

function claimsOf(hub: Hub, run: Run): JWTPayload {
  const { owner } = hub.accounts;
  const now = Math.floor(Date.now() / 1000);
  return {
    iss: hub.oidc.issuer,
    sub: `repo:${owner.login}@${owner.id}/${hub.name}@${hub.repositoryId}:ref:${run.ref}`,
    jti: randomUUID(),
    iat: now,
    nbf: now - 5,
    exp: now + LIFETIME_SECONDS,
    repository: hub.repository,
    repository_id: String(hub.repositoryId),
    repository_owner: owner.login,
    repository_owner_id: String(owner.id),
    repository_visibility: 'private',
    ref: run.ref,
    ref_type: run.ref.startsWith('refs/tags/') ? 'tag' : 'branch',
    sha: run.sha,
    base_ref: '',
    head_ref: '',
    event_name: 'workflow_dispatch',
    actor: run.actor.login,
    actor_id: String(run.actor.id),
    run_id: String(run.id),
    run_number: String(run.number),
    run_attempt: String(run.attempt),
    runner_environment: 'self-hosted',
    workflow: run.workflowName,
    workflow_ref: workflowRef(hub, run),
    workflow_sha: run.sha,
    job_workflow_ref: workflowRef(hub, run),
    job_workflow_sha: run.sha,
  };
}
