import { startWorld, type WorldOptions } from '../../lab/world.ts';
import { serveHere } from './app.ts';
import { runnerHere } from './runner.ts';

/** The lab's world with the app and the CI jobs in this process. `startWorld` runs both as the real command. */
export function startQuickWorld(options: WorldOptions = {}) {
  return startWorld({
    ...options,
    startApp: (dir, github, env) => serveHere(github, { PROVISO_DATA_DIR: `${dir}/data`, ...env }),
    createRunner: runnerHere,
  });
}
