import { createHash } from 'node:crypto';
import * as z from 'zod';

export const AUDIT_TYPES = [
  'proposal',
  'refusal',
  'facts',
  'command',
  'approval',
  'override',
  'merge',
  'push',
  'outcome',
  'apply',
  'action',
  'tool',
] as const;

export interface AuditEntry {
  type: (typeof AUDIT_TYPES)[number];
  repository: string;
  /** The id of the proposal or the pull request's record. */
  id: string | null;
  pullRequest: number | null;
  /** An agent's name or a person's login. */
  actor: string | null;
  details: object;
}

/** `entry` is the JSON text exactly as it was hashed. */
export const auditRowsSchema = z.array(
  z.object({ sequence: z.coerce.number(), entry: z.string(), hash: z.string() }),
);
export type AuditRow = z.infer<typeof auditRowsSchema>[number];

export function followsFrom(previous: AuditRow | undefined, { sequence, entry, hash }: AuditRow): boolean {
  const expected = createHash('sha256')
    .update((previous?.hash ?? '') + entry)
    .digest('hex');
  return sequence === (previous?.sequence ?? 0) + 1 && hash === expected;
}
