// npm run faults: the set-up, then the fault run. Arguments go to bench/faults/main.ts.
import { root } from './lib/cache.js';
import { orExit, runStep } from './lib/run.js';
import { setUp } from './lib/setup.js';

await orExit(async () =>
  runStep('node', ['bench/faults/main.ts', ...process.argv.slice(2)], {
    cwd: root,
    env: await setUp('test'),
  }),
);
