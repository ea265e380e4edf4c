import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { projectPath } from '../../src/paths.ts';

/** For NODE_OPTIONS. Bundled into `dir` first, since Node's type stripper would add to the program's memory. */
export function preloadOption(source: string, dir: string): string {
  const outfile = join(dir, `${source.replaceAll(/\W/g, '-')}.mjs`);
  buildSync({ entryPoints: [projectPath(source)], outfile, bundle: true, platform: 'node', format: 'esm' });
  return `--import=${pathToFileURL(outfile).href}`;
}
