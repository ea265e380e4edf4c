import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, request, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { LOOPBACK } from '../process/service.ts';

export interface Message {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export type Handler = (message: Message, response: ServerResponse) => Promise<void>;

/** A server on loopback that hands over each request whole, with the means to answer it badly. */
export async function startRelay(handle: Handler): Promise<{ url: string; stop: () => Promise<void> }> {
  const server = createServer({ keepAliveTimeout: 120_000 }, (incoming, response) => {
    const { method = 'GET', url: path = '/', headers } = incoming;
    buffer(incoming)
      .then((body) => handle({ method, path, headers, body }, response))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const address = server.address();
  return {
    url: `http://${LOOPBACK}:${typeof address === 'object' ? address?.port : ''}`,
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

/** The Host header is passed on, so the links in a reply lead back through the relay. */
export function forward(origin: string, { method, path, headers, body }: Message): Promise<Reply> {
  return new Promise((resolve, reject) => {
    request(origin + path, { method, headers: framed(headers, body) }, (reply) => {
      const head = { status: reply.statusCode ?? 502, headers: reply.headers };
      buffer(reply).then((whole) => resolve({ ...head, body: whole }), reject);
    })
      .on('error', reject)
      .end(body);
  });
}

export function answer(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, framed(headers, body)).end(body);
}

function framed(original: IncomingHttpHeaders, body: Buffer): IncomingHttpHeaders {
  const headers = { ...original };
  delete headers['transfer-encoding'];
  return { ...headers, 'content-length': `${body.length}` };
}
