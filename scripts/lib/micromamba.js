import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cache } from './cache.cjs';
import { Failure, say } from './run.js';

const VERSION = '2.9.0-0';
const RELEASES = 'https://github.com/mamba-org/micromamba-releases/releases/download';
const BUILDS = {
  'linux-x64': ['linux-64', '366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3'],
  'linux-arm64': ['linux-aarch64', '9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7'],
};
const ADVICE = 'Put micromamba, mamba or conda on PATH and try again.';

/** Fetches the pinned micromamba once. PROVISO_MICROMAMBA_MIRROR changes the place, never the checksum. */
export async function fetchMicromamba() {
  const file = join(cache, `micromamba-${VERSION}`, 'micromamba');
  if (existsSync(file)) return file;
  const build = BUILDS[`${process.platform}-${process.arch}`];
  if (!build) throw new Failure(`No micromamba is pinned for ${process.platform} ${process.arch}. ${ADVICE}`);
  const [platform, sha256] = build;
  const releases = process.env.PROVISO_MICROMAMBA_MIRROR || RELEASES;
  await downloadProgram(`${releases}/${VERSION}/micromamba-${platform}`, sha256, file);
  return file;
}

/** `file` appears whole and verified, or not at all. */
export async function downloadProgram(url, sha256, file) {
  say(`downloading ${url}`);
  const content = await download(url).catch((error) => {
    throw new Failure(`Cannot download ${url}: ${error.cause?.message ?? error.message}. ${ADVICE}`);
  });
  const found = createHash('sha256').update(content).digest('hex');
  if (found !== sha256) throw new Failure(`${url} has SHA-256 ${found}, not the pinned ${sha256}. ${ADVICE}`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.part`, content, { mode: 0o755 });
  renameSync(`${file}.part`, file);
}

async function download(url) {
  // This runs before any package is there, and under a Node whose fetch may know no proxy.
  if (process.env.HTTPS_PROXY || process.env.https_proxy)
    return execFileSync('curl', ['--fail', '--silent', '--show-error', '--location', url], {
      maxBuffer: 2 ** 28,
    });
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
