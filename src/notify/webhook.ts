import { createHmac } from 'node:crypto';

/** The headers that Standard Webhooks asks for. The time is that of this try, so that a receiver can refuse a replay. */
export function signedHeaders(id: string, body: string, secret: Buffer, now: Date): Record<string, string> {
  const timestamp = String(Math.floor(now.getTime() / 1000));
  const signature = createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}
