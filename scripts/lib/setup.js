import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installAlertmanager } from './alertmanager.js';
import { buildBundle, bundleIsCurrent, CHECKOUT_LOCK } from './bundle.js';
import { groupsFor, pathPreferring, root } from './cache.cjs';
import { withLock } from './lock.js';
import { installPackages, packagesAreCurrent } from './packages.js';
import { installPrograms } from './programs.js';
import { installPublished } from './published.js';
import { Failure, say } from './run.js';

/** Brings programs, packages and the bundle up to date for a use, and gives the environment to run it in. */
export async function setUp(use) {
  if (use !== 'cli' && process.platform !== 'linux') {
    throw new Failure('The demo and the tests need Linux. For Proviso alone, run: scripts/setup cli');
  }
  const groups = groupsFor(use);
  const env = { ...process.env, PATH: pathPreferring(groups) };
  await installPrograms(groups);
  if (use === 'system') await installAlertmanager(groups.at(-1));
  // The installed package has no sources: it came with its bundle, and npm looks after its packages.
  if (!existsSync(join(root, 'src'))) return env;
  if (groups.some(({ name }) => name === 'test')) await installPublished(env);
  if (packagesAreCurrent() && bundleIsCurrent()) return env;

  await withLock(CHECKOUT_LOCK, async () => {
    if (!packagesAreCurrent()) await installPackages(env);
    if (bundleIsCurrent()) return;
    say('building the bundle');
    await buildBundle();
  });
  return env;
}
