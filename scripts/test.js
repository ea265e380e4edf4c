// npm test: the set-up, the static checks, then the tests. Arguments go to Vitest.
import { delimiter, join } from 'node:path';
import { root } from './lib/cache.cjs';
import { orExit, runStep, say } from './lib/run.js';
import { setUp } from './lib/setup.js';

const STEPS = [
  ['prettier', '--check', '.'],
  ['oxlint', '--type-aware', '--deny-warnings'],
  ['tsc'],
  ['actionlint', '.github/workflows/ci.yml', 'deploy/workflow/proviso.yml'],
  ['vitest', 'run', ...process.argv.slice(2)],
];

await orExit(async () => {
  const env = await setUp('test');
  env.PATH = [join(root, 'node_modules', '.bin'), env.PATH].join(delimiter);
  for (const [command, ...args] of STEPS) {
    say([command, ...args].join(' '));
    await runStep(command, args, { cwd: root, env });
  }
});
