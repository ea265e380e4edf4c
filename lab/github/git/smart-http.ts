import { dirname, basename } from 'node:path';
import { type Context, Hono } from 'hono';
import { canRead, canWrite, tokenIn } from '../accounts.ts';
import type { Hub } from '../hub.ts';
import { isPermitted } from '../permissions.ts';
import { type RefUpdate, refusalOf } from '../push-rules.ts';
import { announcePushes } from '../pushes.ts';
import type { Account } from '../records.ts';
import { runGit } from './run.ts';

/** Every repository has the same configuration, so Git is asked for its capabilities only once. */
let capabilities: string | undefined;

/** Clone, fetch and push, as for a private repository. */
export function gitRoutes(hub: Hub): Hono {
  const routes = new Hono();
  for (const root of [`/${hub.repository}.git`, `/${hub.repository}`]) {
    routes.get(`${root}/info/refs`, (c) => serve(hub, c, 'info/refs'));
    routes.post(`${root}/git-upload-pack`, (c) => serve(hub, c, 'git-upload-pack'));
    routes.post(`${root}/git-receive-pack`, (c) => serve(hub, c, 'git-receive-pack'));
  }
  return routes;
}

async function serve(hub: Hub, c: Context, endpoint: string): Promise<Response> {
  const fault = hub.gitFault?.();
  if (fault) return fault;
  const account = hub.accounts.accountOf(tokenIn(c.req.header('authorization')));
  if (!account) {
    return c.text('Invalid username or token.\n', 401, { 'WWW-Authenticate': 'Basic realm="GitHub"' });
  }
  if (!canRead(account) || !isPermitted(hub, account, 'read', 'contents'))
    return c.text('Repository not found.\n', 404);
  const pushing = endpoint === 'git-receive-pack';
  if (pushing || c.req.query('service') === 'git-receive-pack') {
    if (!canWrite(account) || !isPermitted(hub, account, 'write', 'contents'))
      return c.text('Write access to repository not granted.\n', 403);
    if (hub.admin.isArchived) return c.text('This repository was archived so it is read-only.\n', 403);
  }
  const input = await c.req.bytes();
  if (c.req.query('service') === 'git-upload-pack' && c.req.header('git-protocol') === 'version=2') {
    capabilities ??= await (await runBackend(hub, c, endpoint, account, input)).text();
    return c.body(capabilities, 200, { 'Content-Type': 'application/x-git-upload-pack-advertisement' });
  }
  if (!pushing) return runBackend(hub, c, endpoint, account, input);
  return hub.exclusively(async () => {
    const { updates, pack } = parsePush(Buffer.from(input));
    // The rules look at the commits, which Git itself would store only once they are allowed.
    if (account.kind === 'app' && pack.length > 0) await hub.git.output(['unpack-objects'], { input: pack });
    const refusals = await Promise.all(updates.map((update) => refusalOf(hub, account, update)));
    const response = await runBackend(hub, c, endpoint, account, input, refusals.flat().join('\n'));
    for (const { ref } of updates) hub.git.touched.add(ref);
    await announcePushes(hub, account);
    return response;
  });
}

/** A push starts with one line for each ref. Each line begins with its length, and a length of zero ends them. */
function parsePush(request: Buffer): { updates: RefUpdate[]; pack: Buffer } {
  const updates: RefUpdate[] = [];
  let start = 0;
  for (
    let length;
    (length = Number.parseInt(request.toString('latin1', start, start + 4), 16));
    start += length
  ) {
    const line = request.toString('utf8', start + 4, start + length);
    const [, before, after, ref] = /^(\w+) (\w+) ([^\0\n]+)/.exec(line) ?? [];
    if (before && after && ref) updates.push({ ref, before, after });
  }
  return { updates, pack: request.subarray(start + 4) };
}

async function runBackend(
  hub: Hub,
  c: Context,
  endpoint: string,
  account: Account,
  input: Uint8Array,
  refusal = '',
): Promise<Response> {
  const { stdout, stderr } = await runGit(hub.git.dir, ['http-backend'], {
    input,
    env: {
      GIT_PROJECT_ROOT: dirname(hub.git.dir),
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: c.req.header('git-protocol'),
      PATH_INFO: `/${basename(hub.git.dir)}/${endpoint}`,
      QUERY_STRING: new URL(c.req.url).search.slice(1),
      REQUEST_METHOD: c.req.method,
      CONTENT_TYPE: c.req.header('content-type'),
      CONTENT_LENGTH: String(input.length),
      HTTP_CONTENT_ENCODING: c.req.header('content-encoding'),
      // Naming a user is what lets the backend accept a push.
      REMOTE_USER: canWrite(account) ? account.login : undefined,
      REFUSAL: refusal,
    },
  });
  const headersEnd = stdout.indexOf('\r\n\r\n');
  if (headersEnd < 0) throw new Error(`git http-backend failed: ${stderr.trim()}`);
  const headers = new Headers();
  for (const [, name = '', value = ''] of stdout
    .toString('utf8', 0, headersEnd)
    .matchAll(/^(.+?): (.*)$/gm)) {
    headers.append(name, value);
  }
  const status = Number.parseInt(headers.get('status') ?? '200');
  headers.delete('status');
  return new Response(stdout.subarray(headersEnd + 4), { status, headers });
}
