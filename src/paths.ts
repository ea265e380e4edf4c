import { createRequire } from 'node:module';
import { join } from 'node:path';

/** A file of this package. Holds from source and from the bundle: src/ and dist/ are equally deep. */
export function projectPath(...parts: string[]): string {
  return join(import.meta.dirname, '..', ...parts);
}

/** As this package would load it. Unlike `import.meta.resolve`, that holds in the bundle too. */
export const requireHere = createRequire(projectPath('package.json'));
