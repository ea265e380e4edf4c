import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache } from './cache.cjs';
import { withLock } from './lock.js';
import { onPath } from './programs.js';
import { Failure, runStep, say } from './run.js';

const PACKAGE = 'prometheus-alertmanager';
// Debian's build has the folder of its templates compiled in. As conda does with a prefix, the path is replaced by one
// of the same length, which here is relative.
const TEMPLATES = ['/usr/share/prometheus/alertmanager', 'usr/share/prometheus//alertmanager'];

/** Unpacks Debian's package into a group's folder. That needs no root, and starts no service as an install would. */
export async function installAlertmanager({ prefix, bin }) {
  const launcher = join(bin, 'alertmanager');
  if (existsSync(launcher) || onPath(['alertmanager'])) return;
  if (!onPath(['apt-get']))
    throw new Failure('The system tests need `alertmanager` on PATH, or apt-get to fetch it.');
  await withLock(join(cache, 'lock'), async () => {
    if (existsSync(launcher)) return;
    const [root, downloads] = [join(prefix, 'debian'), join(prefix, 'apt')];
    say(`unpacking ${PACKAGE} from apt into ${root}`);
    rmSync(downloads, { recursive: true, force: true });
    mkdirSync(join(downloads, 'lists', 'partial'), { recursive: true });
    const run = (command, ...args) => runStep(command, args, { cwd: downloads, stdio: ['ignore', 2, 2] });
    const ownState = ['-qq', `-oDir::State::Lists=${join(downloads, 'lists')}`, `-oDir::Cache=${downloads}`];
    await run('apt-get', ...ownState, 'update');
    await run('apt-get', ...ownState, 'download', PACKAGE);
    await run(
      'dpkg-deb',
      '--extract',
      readdirSync(downloads).find((file) => file.endsWith('.deb')),
      root,
    );
    rmSync(downloads, { recursive: true });
    const program = join(root, 'usr', 'bin', PACKAGE);
    writeFileSync(program, readFileSync(program, 'latin1').replaceAll(...TEMPLATES), 'latin1');
    writeFileSync(launcher, `#!/bin/sh\ncd "$(dirname "$0")/../debian" && exec usr/bin/${PACKAGE} "$@"\n`, {
      mode: 0o755,
    });
  });
}
