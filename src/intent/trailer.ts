import { createHmac, timingSafeEqual } from 'node:crypto';
import * as z from 'zod';
import { backgroundSchema } from '../model/background.ts';
import { intentSchema } from './intent.ts';

/** What the app needs to restore a proposal from its commit alone. */
export const acceptedSchema = z.object({
  id: z.string(),
  /** Null for a revert that a person asked for. */
  agent: z.string().nullable(),
  intent: intentSchema,
  /** The commit that it was applied to. */
  base: z.string(),
  /** A digest of the changes as they were first sent, by which a repeat is known after a revision. */
  asked: z.string(),
  /** The people who revised it or asked for it. */
  parties: z.array(z.string()),
  notes: z.array(z.string()),
  background: backgroundSchema.optional(),
  /** The command that made this commit. */
  command: z.string().nullable(),
});
export type Accepted = z.infer<typeof acceptedSchema>;

const TRAILER = /^Proviso-Intent: (v1\.([\w-]+))\.([\w-]{43})$/m;

/** The intent is encoded, so that an agent's text cannot close an issue or skip CI. The signature covers the tree too. */
export function trailerFor(accepted: Accepted, tree: string, key: Buffer): string {
  const signed = `v1.${Buffer.from(JSON.stringify(accepted)).toString('base64url')}`;
  return `Proviso-Intent: ${signed}.${signatureOf(signed, tree, key)}`;
}

export function readTrailer(
  { message, tree }: { message: string; tree: string },
  key: Buffer,
): Accepted | undefined {
  const [, signed = '', payload = '', signature] = TRAILER.exec(message) ?? [];
  if (!signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(signed, tree, key))))
    return undefined;
  return acceptedSchema.parse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
}

function signatureOf(text: string, tree: string, key: Buffer): string {
  return createHmac('sha256', key).update(`${tree} ${text}`).digest('base64url');
}
