import { readFileSync } from 'node:fs';
import { USERNAMES } from './identities.ts';

export interface AuditEvent {
  verb: string;
  /** With its query, where `dryRun=All` shows. */
  requestURI: string;
  user: { username: string };
  userAgent?: string;
  objectRef?: { resource: string; subresource?: string; namespace?: string; name?: string };
  /** For Proviso's identities only. A delete may carry `dryRun` here. */
  requestObject?: unknown;
  responseStatus?: { code: number };
}

export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'Request', users: [USERNAMES.ci, USERNAMES.app] },
    { level: 'None', users: ['system:apiserver', 'system:kube-controller-manager'] },
    { level: 'Metadata' },
  ],
};

export function readAuditLog(file: string): AuditEvent[] {
  // What follows the last newline is still being written.
  const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  return lines.map((line): AuditEvent => JSON.parse(line));
}
