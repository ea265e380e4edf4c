import * as z from 'zod';

export const AUDIT_TYPES = [
  'proposal',
  'refusal',
  'facts',
  'command',
  'approval',
  'override',
  'merge',
  'close',
  'push',
  'outcome',
  'apply',
  'action',
  'tool',
  'denial',
] as const;

export interface AuditEntry {
  type: (typeof AUDIT_TYPES)[number];
  repository: string;
  /** The id of the work item, which for a proposal is the proposal's. */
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

/** An entry as it is read back, which a later release may have written. */
export const loggedEntrySchema = z.looseObject({
  at: z.string(),
  type: z.string(),
  repository: z.string(),
  id: z.string().nullish(),
  pullRequest: z.number().nullable(),
  actor: z.string().nullable(),
  details: z.looseObject({}),
});
export type LoggedEntry = z.infer<typeof loggedEntrySchema>;
