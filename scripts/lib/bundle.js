import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { root } from './cache.cjs';
import { Failure } from './run.js';

const DIST = join(root, 'dist');
const BUNDLE = join(DIST, 'proviso.cjs');
const RECORD = join(DIST, 'inputs');
const INPUTS = ['src', 'lab', 'package.json', 'package-lock.json', 'tsconfig.json', 'scripts/lib/bundle.js'];

/** What `check` and `propose` always need. Every command reads the whole bundle, so all else stays out of it. */
const BUNDLED =
  /^(?:commander|fastest-levenshtein|ignore|js-yaml|lru-cache|p-limit|picomatch|simple-git|@simple-git|@kwsites|debug|ms|yaml|yocto-queue|zod|@kubernetes\/client-node)(?:\/|$)/;
const KUBECONFIG = '@kubernetes/client-node/dist/config.js';
/** Imported by code that every check loads, and used by few. */
const SELDOM_USED = ['@marcbachmann/cel-js', '@secretlint/secretlint-rule-preset-recommend', 'tar'];

export const CHECKOUT_LOCK = join(DIST, 'lock');

export function bundleIsCurrent() {
  return [BUNDLE, RECORD].every(fs.existsSync) && fs.readFileSync(RECORD, 'utf8') === fingerprint();
}

/** Bundles the command line into dist/. The caller holds CHECKOUT_LOCK. */
export async function buildBundle() {
  const inputs = fingerprint();
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['src/cli/main.ts'],
    bundle: true,
    // Each `import()` then runs its modules when it is reached, and not before.
    format: 'cjs',
    supported: { 'dynamic-import': false },
    platform: 'node',
    target: 'node22.19',
    minify: true,
    define: { 'import.meta.dirname': '__dirname' },
    plugins: [{ name: 'packages', setup: leavePackagesOut }],
    logLevel: 'warning',
    write: false,
  }).catch((error) => {
    throw error.errors ? new Failure('The bundle could not be built; dist/ is as it was.') : error;
  });

  // The launcher reads it as Latin-1, which is faster, and esbuild escapes all but regular expressions.
  const text = outputFiles[0].text.replace(
    /[^\0-~]/g,
    (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  replace(BUNDLE, `// ${createHash('sha256').update(text).digest('hex')}\n${text}`);
  replace(RECORD, inputs);
}

/** A package that is left out is loaded with the first module that imports it or, if seldom used, at its first use. */
function leavePackagesOut(build) {
  build.onResolve({ filter: /^[^./]|^\.\/gen\/index\.js$/ }, ({ path, importer, kind, namespace }) => {
    if (kind === 'require-resolve' || namespace === 'on-use') return { path, external: true };
    if (kind === 'entry-point' || isBuiltin(path) || BUNDLED.test(path)) return undefined;
    // Its reader of kubeconfigs imports every generated API, a second HTTP client and each kind of login.
    if (/@kubernetes[/\\]client-node/.test(importer))
      return {
        path,
        namespace: 'on-use',
        pluginData: `require('node:module').createRequire(require.resolve('${KUBECONFIG}'))`,
      };
    return SELDOM_USED.includes(path)
      ? { path, namespace: 'on-use', pluginData: 'require' }
      : { path, external: true };
  });
  build.onLoad({ filter: /./, namespace: 'on-use' }, ({ path, pluginData: load }) => ({
    contents: `const name = '${path}';
      module.exports = Object.create(new Proxy({}, { get: (_, key) => key === '__esModule' || ${load}(name)[key] }));`,
  }));
}

function replace(file, contents) {
  fs.writeFileSync(`${file}.part`, contents);
  fs.renameSync(`${file}.part`, file);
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
