import { dirname, basename } from 'node:path';
import { type Context, Hono } from 'hono';
import { FLUSH, linesOf, packet } from '../../../src/git/packets.ts';
import { canRead, canWrite, tokenIn } from '../accounts.ts';
import type { Hub } from '../hub.ts';
import { announcePushes } from '../pushes.ts';
import type { Account } from '../records.ts';
import { branchRef, DEFAULT_BRANCH } from './repository.ts';
import { runGit } from './run.ts';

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
  const account = hub.accounts.valueSourceOf(tokenIn(c.req.header('authorization')));
  if (!account) {
    return c.text('Invalid username or token.\n', 401, { 'WWW-Authenticate': 'Basic realm="GitHub"' });
  }
  if (!canRead(account)) return c.text('Repository not found.\n', 404);
  const pushing = endpoint === 'git-receive-pack';
  if ((pushing || c.req.query('service') === 'git-receive-pack') && !canWrite(account)) {
    return c.text('Write access to repository not granted.\n', 403);
  }
  const input = await c.req.bytes();
  const lines = linesOf(Buffer.from(input)) ?? [];
  if (!pushing) return (await oneRef(hub, lines)) ?? runBackend(hub, c, endpoint, account, input);
  return hub.exclusively(async () => {
    const response = await runBackend(hub, c, endpoint, account, input);
    for (const line of lines) hub.git.touched.add(/^\w+ \w+ ([^\0]+)/.exec(line)?.[1] ?? '');
    await announcePushes(hub, account);
    return response;
  });
}

/** The app asks this on every request, so it is answered without a process. Git's own client also asks to `peel`. */
async function oneRef(hub: Hub, lines: string[]): Promise<Response | undefined> {
  const [, name] =
    /^command=ls-refs\nsymrefs\nref-prefix (HEAD|refs\/heads\/proviso\/\w{20})$/.exec(lines.join('\n')) ?? [];
  if (!name) return undefined;
  const ref = name === 'HEAD' ? branchRef(DEFAULT_BRANCH) : name;
  const sha = await hub.git.read(ref);
  const line = name === ref ? `${sha} ${name}` : `${sha} ${name} symref-target:${ref}`;
  const headers = { 'Content-Type': 'application/x-git-upload-pack-result' };
  return new Response((sha ? packet(line) : '') + FLUSH, { headers });
}

async function runBackend(
  hub: Hub,
  c: Context,
  endpoint: string,
  account: Account,
  input: Uint8Array,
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
      PROTECTED_REF: account.kind === 'app' ? branchRef(DEFAULT_BRANCH) : undefined,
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
