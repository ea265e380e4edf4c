import { messageOf, ProvisoError } from '../model/errors.ts';
import { isObject, type JsonObject, stringAt } from '../model/json.ts';

export interface AppReply {
  status: number;
  body: JsonObject;
}

/** One POST to the app. A failure that may pass carries the time to wait. */
export async function postToApp(
  server: string,
  path: string,
  headers: Record<string, string>,
  body: unknown,
): Promise<AppReply> {
  if (!/^https?:$/.test(URL.parse(server)?.protocol ?? ''))
    throw new ProvisoError('bad-usage', "the app's address must be an http or https URL");
  const response = await fetch(server.replace(/\/+$/, '') + path, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.timeout(120_000),
  }).catch((error: unknown) => {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new ProvisoError('unavailable', `the app at ${server} did not answer: ${messageOf(cause)}`, 2);
  });
  const parsed: unknown = await response.json().catch(() => undefined);
  const reply = { status: response.status, body: isObject(parsed) ? parsed : {} };
  if (response.ok || 'report' in reply.body) return reply;
  const message = `the app answered ${reply.status}: ${stringAt(reply.body, 'detail') ?? response.statusText}`;
  if (reply.status < 500) throw new ProvisoError('bad-request', message);
  throw new ProvisoError('unavailable', message, Number(response.headers.get('retry-after')) || 2);
}
