// npm runs this before it packs the checkout, and in its own clone when it installs from a Git URL.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buildBundle, CHECKOUT_LOCK } from './lib/bundle.js';
import { root } from './lib/cache.cjs';
import { withLock } from './lib/lock.js';
import { installPackages } from './lib/packages.js';
import { Failure, orExit } from './lib/run.js';

await orExit(() =>
  withLock(CHECKOUT_LOCK, async () => {
    if (!existsSync(join(root, 'node_modules'))) {
      // npm passes the option on to the installation in its clone, which then writes over the outer one.
      if (process.env.npm_config_global === 'true') {
        throw new Failure(
          'npm cannot build a package under --global. Run "npm pack" on this source, then install that file.',
        );
      }
      await installPackages({ ...process.env, npm_config_dry_run: 'false' });
    }
    await buildBundle();
  }),
);
