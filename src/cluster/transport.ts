import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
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
  wantsText?: boolean;
}

export interface ApiReply {
  status: number;
  body: JsonObject;
  warnings: string[];
  /** The whole body, for a request that wants it. */
  text?: string;
}

const TIMEOUT_SECONDS = 35;

/**
 * The only way to a cluster. Every request but a GET is made a dry-run here, so no caller can forget to.
 * Only an approved action says otherwise.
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
      ...(request.wantsText && { text: content }),
      status: response.statusCode ?? 0,
      body: isObject(body) ? body : { message: content.slice(0, 300) },
    };
  } catch (error) {
    const timedOut = error instanceof Error && error.name === 'AbortError';
    const code = error instanceof Error && 'code' in error ? String(error.code) : messageOf(error);
    throw new ProvisoError(
      'unavailable',
      `the API server did not answer (${timedOut ? `waited ${TIMEOUT_SECONDS} s` : code})`,
    );
  }
}

function exchange(endpoint: Endpoint, url: URL, request: ApiRequest): Promise<IncomingMessage> {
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
    const outgoing = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options, resolve);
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
