import { join } from 'node:path';

/** A file of this package. Holds from source and from the bundle: src/ and dist/ are equally deep. */
export function projectPath(...parts: string[]): string {
  return join(import.meta.dirname, '..', ...parts);
}
