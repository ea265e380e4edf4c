// npm run bench, faults and conformance: the set-up, then the main.ts of a folder in bench/, with the other arguments.
import { root } from './lib/cache.cjs';
import { orExit, runStep } from './lib/run.js';
import { setUp } from './lib/setup.js';

await orExit(async () =>
  runStep('node', [`bench/${process.argv[2]}/main.ts`, ...process.argv.slice(3)], {
    cwd: root,
    env: await setUp('test'),
  }),
);
