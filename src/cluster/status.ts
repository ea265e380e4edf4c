import { ProvisoError } from '../util/errors.ts';
import { listAt, stringAt } from '../util/json.ts';
import { clipped } from '../util/words.ts';
import type { ApiReply } from './transport.ts';

/** Whether RBAC stopped this identity, which says nothing about the change. */
export function lacksRights(reply: ApiReply): boolean {
  const message = stringAt(reply.body, 'message') ?? '';
  return (
    reply.status === 403 && /cannot \w+ (?:resource|path)|RBAC permissions not currently held/.test(message)
  );
}

/** Whether the server judged the object, as opposed to failing itself. */
export function isRejection(reply: ApiReply): boolean {
  // Server-side apply answers an unknown field or a wrong type with a 500.
  if (reply.status === 500)
    return /failed to create typed patch|cannot unmarshal|unable to (?:find api field|convert)/.test(
      complaintOf(reply),
    );
  return [400, 403, 404, 405, 413, 415, 422].includes(reply.status) && !lacksRights(reply);
}

export function failureOf(reply: ApiReply): ProvisoError {
  if (lacksRights(reply))
    return new ProvisoError('forbidden', "it is beyond the rights of Proviso's cluster identity");
  if (reply.status === 401)
    return new ProvisoError('unavailable', "the API server does not accept the kubeconfig's login");
  return new ProvisoError(
    'unavailable',
    `the API server answered ${reply.status}: ${clipped(complaintOf(reply), 300)}`,
  );
}

/** The server's words without the values that it quotes, since those may exist only in the cluster. */
export function complaintOf({ body }: ApiReply): string {
  const causes = listAt(body, 'details', 'causes').flatMap((cause) => {
    const field = stringAt(cause, 'field');
    const message = withoutValues(stringAt(cause, 'message') ?? '');
    return field && field !== 'patch' ? `${field}: ${message}` : message;
  });
  const isInvalid = body.reason === 'Invalid' && causes.length > 0;
  return isInvalid ? causes.join('; ') : withoutValues(stringAt(body, 'message') ?? 'no reason given');
}

export function withoutValues(message: string): string {
  const [words = '', ...quotations] = message
    .replace(/(?<=may not change fields[^\n]*)\n[^]*/, '')
    .replace(/\s+/g, ' ')
    .split(/(?<=(?:Invalid|Unsupported|Duplicate) value): /);
  return words + (quotations.length === 0 ? '' : afterValue(quotations.join(': ')));
}

/** Skips one value, quoted, bracketed or bare, and returns the `: reason` that follows it. */
function afterValue(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}()]|: /g)) {
    if ('[{('.includes(token)) depth++;
    else if (']})'.includes(token)) depth--;
    else if (token === ': ' && depth === 0) return text.slice(index);
  }
  return '';
}
