import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, ProvisoError } from '../util/errors.ts';
import { isObject, type JsonObject, stringAt } from '../util/json.ts';
import { postToApp } from './app-client.ts';

const PATIENCE_MILLISECONDS = 120_000;

/** Posts to the app as this run of GitHub Actions. The app may be restarting, and each route is safe to repeat. */
export async function postAsRun(
  server: string,
  path: string,
  body: unknown,
  { env, signal }: { env: NodeJS.ProcessEnv; signal?: AbortSignal | undefined } = process,
): Promise<JsonObject> {
  const request = async (): Promise<JsonObject> => {
    const headers = { authorization: `Bearer ${await oidcToken(server.replace(/\/+$/, ''), env)}` };
    return (await postToApp(server, path, headers, body)).body;
  };
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    signal?.throwIfAborted();
    const result = await attempt(request());
    if (!(result instanceof ProvisoError)) return result;
    const wait = (result.retryAfterSeconds ?? Infinity) * 1000;
    if (Date.now() + wait > deadline) throw result;
    await sleep(wait);
  }
}

async function oidcToken(audience: string, env: NodeJS.ProcessEnv): Promise<string> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: address, ACTIONS_ID_TOKEN_REQUEST_TOKEN: credential } = env;
  const url = URL.parse(address ?? '');
  if (!url || !credential)
    throw new ProvisoError(
      'bad-usage',
      'this runs in GitHub Actions, in a job with the permission `id-token: write`',
    );
  url.searchParams.set('audience', audience);
  const answer: unknown = await fetch(url, {
    headers: { authorization: `Bearer ${credential}` },
    signal: AbortSignal.timeout(20_000),
  })
    .then((response) => response.json())
    .catch(() => undefined);
  const token = isObject(answer) ? stringAt(answer, 'value') : undefined;
  if (token === undefined) throw new ProvisoError('unavailable', 'GitHub Actions gave no OIDC token', 5);
  return token;
}
