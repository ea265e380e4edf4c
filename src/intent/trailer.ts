import { createHmac, timingSafeEqual } from 'node:crypto';
import * as z from 'zod';
import { intentSchema } from './intent.ts';

const acceptedSchema = z.object({ id: z.string(), agent: z.string(), intent: intentSchema });

/** What the app needs to know a proposal again from its commit alone. */
export type Accepted = z.infer<typeof acceptedSchema>;

const TRAILER = /^Proviso-Intent: (v1\.([\w-]+))\.([\w-]{43})$/m;

/** Encoded, so that nothing an agent wrote can close an issue or skip CI. Signed, so that a push cannot forge one. */
export function trailerFor(accepted: Accepted, key: Buffer): string {
  const signed = `v1.${Buffer.from(JSON.stringify(accepted)).toString('base64url')}`;
  return `Proviso-Intent: ${signed}.${signatureOf(signed, key)}`;
}

export function readTrailer(message: string, key: Buffer): Accepted | undefined {
  const [, signed = '', payload = '', signature] = TRAILER.exec(message) ?? [];
  if (!signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(signed, key))))
    return undefined;
  return acceptedSchema.parse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
}

function signatureOf(text: string, key: Buffer): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}
