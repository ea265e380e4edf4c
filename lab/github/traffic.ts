import { channel } from 'node:diagnostics_channel';
import type { Context } from 'hono';
import type { Delivery } from './deliveries.ts';

/** The diagnostics channel on which the tests hear of each REST call and each webhook, to validate them. */
export const TRAFFIC = 'proviso.lab.github';
const traffic = channel(TRAFFIC);

export async function reportCall(
  c: Context,
  about: { isEnterprise: boolean; actor: string; isByJwt: boolean },
): Promise<void> {
  if (!traffic.hasSubscribers) return;
  const { req, res } = c;
  traffic.publish({
    ...about,
    method: req.method,
    path: req.path,
    query: req.query(),
    userAgent: req.header('user-agent') ?? '',
    body: await req.text(),
    status: res.status,
    reply: res.headers.get('content-type')?.includes('json') ? await res.clone().text() : '',
  });
}

export function reportWebhook(delivery: Delivery, isEnterprise: boolean): void {
  traffic.publish({ ...delivery, isEnterprise });
}
