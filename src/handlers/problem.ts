import { STATUS_CODES } from 'node:http';
import type { ErrorCode, ProvisoError } from '../model/errors.ts';
import { redact } from '../model/redact.ts';

const STATUSES: Record<ErrorCode, number> = {
  'bad-usage': 400,
  'bad-yaml': 400,
  'bad-intent': 400,
  'bad-config': 400,
  'bad-request': 400,
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  'rate-limited': 429,
  'bad-setting': 500,
  'git-failed': 500,
  'chart-unavailable': 503,
  unavailable: 503,
};

export function problem(
  status: number,
  code: string,
  detail: string,
  more: object = {},
  headers: Record<string, string> = {},
): Response {
  const body = JSON.stringify({
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    code,
    detail,
    ...more,
  });
  return new Response(body, { status, headers: { 'content-type': 'application/problem+json', ...headers } });
}

export function problemOf({ code, message, retryAfterSeconds }: ProvisoError): Response {
  const status = STATUSES[code];
  return problem(
    status,
    code,
    redact(message),
    {},
    {
      // The rest of the body is never read, so the connection cannot serve another request.
      ...(status === 413 && { connection: 'close' }),
      ...(status === 401 && { 'www-authenticate': 'Bearer' }),
      ...((status === 429 || status === 503) && { 'retry-after': String(retryAfterSeconds ?? 30) }),
    },
  );
}
