import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { isObject, type JsonObject } from '../util/json.ts';
import type { Endpoint } from './kubeconfig.ts';

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string>;
  body?: JsonObject;
  contentType?: string;
  accept?: string;
}

export interface ApiReply {
  status: number;
  body: JsonObject;
  warnings: string[];
}

export const TIMEOUT_SECONDS = 35;

/**
 * Every write to a cluster passes here, and is made a dry-run here, so that no caller can forget it. Only an approved
 * action passes `for real`. The Kubernetes client's typed APIs are not used for objects, because they drop the fields
 * that they do not know, and the facts must be about the whole object.
 */
export async function send(endpoint: Endpoint, request: ApiRequest, mode?: 'for real'): Promise<ApiReply> {
  const url = new URL(endpoint.server + request.path);
  url.search = new URLSearchParams({
    ...request.query,
    ...(request.method !== 'GET' && !mode && { dryRun: 'All' }),
  }).toString();
  try {
    const response = await exchange(endpoint, url, request);
    const content = await text(response);
    const body: unknown = response.headers['content-type']?.includes('json')
      ? JSON.parse(content)
      : undefined;
    const warnings = (response.headersDistinct.warning ?? []).map((header) =>
      header.replace(/^299 \S+ "(.*)"$/, '$1').replace(/\\(.)/g, '$1'),
    );
    return {
      warnings,
      status: response.statusCode ?? 0,
      body: isObject(body) ? body : { message: content.slice(0, 300) },
    };
  } catch (error) {
    throw noAnswer(error);
  }
}

export function noAnswer(error: unknown): ProvisoError {
  const timedOut = error instanceof Error && /^(?:Abort|Timeout)Error$/.test(error.name);
  const cause = error instanceof Error && !('code' in error) ? (error.cause ?? error) : error;
  const code = cause instanceof Error && 'code' in cause ? String(cause.code) : messageOf(cause);
  return new ProvisoError(
    'unavailable',
    `the API server did not answer (${timedOut ? `waited ${TIMEOUT_SECONDS} s` : code})`,
  );
}

async function exchange(endpoint: Endpoint, url: URL, request: ApiRequest): Promise<IncomingMessage> {
  // A check that uses no cluster should not pay for loading these.
  const client = await (url.protocol === 'http:' ? import('node:http') : import('node:https'));
  const headers = Object.assign(
    { accept: request.accept ?? 'application/json', 'user-agent': 'proviso' },
    endpoint.options.headers,
    {
      'content-type': request.contentType ?? 'application/json',
    },
  );
  const options = {
    ...endpoint.options,
    method: request.method,
    headers,
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  };
  return new Promise((resolve, reject) => {
    const outgoing = client.request(url, options, resolve);
    outgoing.on('error', (error) => {
      // The server may close a kept connection just as it is reused. What has no effect is safe to repeat.
      const isHarmless = request.method === 'GET' || url.searchParams.has('dryRun');
      if (isHarmless && outgoing.reusedSocket && 'code' in error && error.code === 'ECONNRESET')
        resolve(exchange(endpoint, url, request));
      else reject(error);
    });
    outgoing.end(request.body && JSON.stringify(request.body));
  });
}
