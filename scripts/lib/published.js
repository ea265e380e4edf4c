import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, PUBLISHED, publishedFolder } from './cache.cjs';
import { withLock } from './lock.js';
import { installPackages } from './packages.js';

const EDITIONS = new Set(['api.github.com.json', 'ghes-3.19.json']);

/** Installs GitHub's descriptions of its API for the tests, and keeps only the editions that the stand-in plays. */
export async function installPublished(env) {
  if (!existsSync(PUBLISHED)) return;
  const folder = publishedFolder();
  const marker = join(folder, '.complete');
  if (existsSync(marker)) return;
  await withLock(join(cache, 'lock'), async () => {
    if (existsSync(marker)) return;
    for (const name of ['package.json', 'package-lock.json'])
      cpSync(join(PUBLISHED, name), join(folder, name));
    await installPackages(env, folder);
    for (const name of ['openapi', 'openapi-webhooks']) {
      const generated = join(folder, 'node_modules', '@octokit', name, 'generated');
      for (const file of readdirSync(generated)) if (!EDITIONS.has(file)) rmSync(join(generated, file));
    }
    writeFileSync(marker, '');
  });
}
