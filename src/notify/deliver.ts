import type { Channel, Delivery, NotifySettings } from '../model/notification.ts';
import { slackMessageOf } from './slack.ts';
import { signedHeaders } from './webhook.ts';

const TIMEOUT_MILLISECONDS = 15_000;

/** Tries once. Returns why it failed, in words that leave the address out, since that may be a credential. */
export async function deliver(
  { webhook, slack }: NotifySettings,
  channel: Channel,
  { id, notification }: Delivery,
): Promise<string | undefined> {
  if (channel === 'slack') return slack && post(slack.url, JSON.stringify(slackMessageOf(notification)), {});
  const body = JSON.stringify(notification);
  return webhook && post(webhook.url, body, signedHeaders(id, body, webhook.secret, new Date()));
}

async function post(url: string, body: string, headers: Record<string, string>): Promise<string | undefined> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json', 'user-agent': 'proviso', ...headers },
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `it answered ${response.status}`;
  } catch (error) {
    const cause = error instanceof Error ? error.cause : undefined;
    return `it did not answer${cause instanceof Error && 'code' in cause ? ` (${String(cause.code)})` : ''}`;
  }
}
