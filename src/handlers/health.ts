import { Hono } from 'hono';
import type { App } from '../app/app.ts';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { within } from '../network/within.ts';
import { carriesToken } from './request.ts';

const STORE_SECONDS = 2;

/**
 * `trouble` says why this replica should get no requests. GitHub is not asked: while it is away every replica would
 * leave the load balancer, and webhooks and job results, which need only the store, would be lost.
 */
export function healthRoutes(
  { store, log, metrics, settings }: App,
  trouble: () => string | undefined,
): Hono {
  let lastReason: string | undefined;
  async function whyUnready(): Promise<string | undefined> {
    const cause = await within(STORE_SECONDS, store.ping()).then(() => undefined, messageOf);
    const reason = cause === undefined ? trouble() : 'the store does not answer';
    if (reason !== lastReason)
      log[reason ? 'warn' : 'info']({ reason, cause }, reason ? 'not ready' : 'ready');
    lastReason = reason;
    return reason;
  }
  metrics.gauge('ready', '1 while /readyz answers 200.', [], async (gauge) =>
    gauge.set((await whyUnready()) === undefined ? 1 : 0),
  );
  return new Hono()
    .get('/healthz', (context) => context.json({ status: 'ok' }))
    .get('/readyz', async (context) => {
      const reason = await whyUnready();
      if (reason !== undefined) throw new ProvisoError('unavailable', reason, 5);
      return context.json({ status: 'ok' });
    })
    .get('/metrics', async (context) => {
      if (settings.metricsToken !== undefined && !carriesToken(context, settings.metricsToken))
        throw new ProvisoError('unauthorized', 'the token is not that of the metrics');
      const { registry } = metrics;
      return context.body(await registry.metrics(), 200, { 'content-type': registry.contentType });
    });
}
