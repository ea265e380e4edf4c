import { hash } from 'node:crypto';

/** The SHA-256 of a value's JSON, in hex. */
export function jsonDigest(value: unknown): string {
  return hash('sha256', JSON.stringify(value));
}
