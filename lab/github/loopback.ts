import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import type { Context, Next } from 'hono';

export interface Listener {
  url: string;
  serve: (handler: Parameters<typeof getRequestListener>[0]) => void;
  close: () => Promise<void>;
}

/** Takes a free port first, because the routes need to know their own address. */
export async function listenOnLoopback(): Promise<Listener> {
  const server = createServer().listen(0, '127.0.0.1');
  // Outlast every client's idle timeout, so that none reuses a connection just as it is closed.
  server.keepAliveTimeout = 120_000;
  await once(server, 'listening');
  const address = server.address();
  if (typeof address !== 'object' || address === null) throw new Error('The server has no TCP port.');
  return {
    url: `http://127.0.0.1:${address.port}`,
    serve(handler) {
      const listener = getRequestListener(handler, { overrideGlobalObjects: false });
      server.on('request', (request, response) => void listener(request, response));
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Stops a web site from reaching the stand-in through a name of its own that resolves to loopback. */
export async function loopbackHostsOnly(c: Context, next: Next): Promise<Response | void> {
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(c.req.header('host') ?? '')) {
    return c.text('The stand-in answers only at 127.0.0.1 or localhost.', 403);
  }
  await next();
}
