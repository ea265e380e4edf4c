import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './cache.js';
import { Failure } from './run.js';

const DIST = join(root, 'dist');
const ENTRY = 'main.js';
const RECORD = join(DIST, 'build.json');
const INPUTS = ['src', 'lab', 'package.json', 'package-lock.json', 'tsconfig.json', 'scripts/lib/bundle.js'];
const KEEP_OLD_CHUNKS_MS = 24 * 60 * 60 * 1000;

// These load workers, WebAssembly, native code or plug-ins by their own path.
const EXTERNAL = [
  'probot',
  'pg',
  'pg-boss',
  'pino',
  '@electric-sql/pglite',
  'fs-native-extensions',
  'web-tree-sitter',
];
// Only `cloud_query` loads it, and it would slow every build.
const AWS_SDK = '@aws-sdk/*';
// Bundled CommonJS packages still require Node's own modules.
const REQUIRE_SHIM =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

export const CHECKOUT_LOCK = join(DIST, 'lock');

export function bundleIsCurrent() {
  const { inputs, files } = lastBuild();
  return inputs === fingerprint() && files.every((name) => fs.existsSync(join(DIST, name)));
}

/** Bundles the command line into dist/. The caller holds CHECKOUT_LOCK. */
export async function buildBundle() {
  const inputs = fingerprint();
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['src/cli/main.ts'],
    // Flat, so that a chunk is as deep in the checkout as lab/paths.ts expects.
    outdir: DIST,
    chunkNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node22.19',
    minify: true,
    external: [...EXTERNAL, AWS_SDK],
    banner: { js: REQUIRE_SHIM },
    logLevel: 'warning',
    write: false,
  }).catch((error) => {
    throw error.errors ? new Failure('The bundle could not be built; dist/ is as it was.') : error;
  });

  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  // The entry goes last: whoever starts meanwhile gets the old bundle or the new one, whole.
  for (const [name, contents] of files) if (name !== ENTRY) replace(join(DIST, name), contents);
  replace(join(DIST, ENTRY), files.get(ENTRY));
  removeOldChunks([...lastBuild().files, ...files.keys()]);
  // So that the package holds this build's chunks, and no older ones.
  replace(join(DIST, '.npmignore'), ['*', ...[...files.keys()].map((name) => `!${name}`)].join('\n'));
  replace(RECORD, JSON.stringify({ inputs, files: [...files.keys()] }));
}

/** A running process may still import a chunk of its own build, so a chunk stays a day after its last use. */
function removeOldChunks(inUse) {
  const now = new Date();
  for (const name of fs.readdirSync(DIST).filter((file) => file.endsWith('.js'))) {
    const file = join(DIST, name);
    if (inUse.includes(name)) fs.utimesSync(file, now, now);
    else if (now - fs.statSync(file).mtime > KEEP_OLD_CHUNKS_MS) fs.rmSync(file);
  }
}

function replace(file, contents) {
  fs.writeFileSync(`${file}.part`, contents);
  fs.renameSync(`${file}.part`, file);
}

function lastBuild() {
  return fs.existsSync(RECORD) ? JSON.parse(fs.readFileSync(RECORD, 'utf8')) : { files: [] };
}

function fingerprint() {
  const hash = createHash('sha256');
  const add = (path) => {
    const stats = fs.statSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of fs.readdirSync(join(root, path))) add(join(path, name));
    else hash.update(`${path} ${stats?.size} ${stats?.mtimeMs}\n`);
  };
  for (const input of INPUTS) add(input);
  return hash.digest('hex');
}
