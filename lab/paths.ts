import { join } from 'node:path';

/** A file of this checkout. Holds from source and from the bundle: lab/ and dist/ are equally deep. */
export function projectPath(...parts: string[]): string {
  return join(import.meta.dirname, '..', ...parts);
}
