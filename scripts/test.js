// npm test: the set-up, the static checks, then the tests. With arguments, which go to Vitest, the tests alone.
import { delimiter, join } from 'node:path';
import { root } from './lib/cache.cjs';
import { orExit, runStep, say } from './lib/run.js';
import { setUp } from './lib/setup.js';

const STATIC_CHECKS = [
  ['prettier', '--check', '--cache', '--cache-strategy=content', '.'],
  ['oxlint', '--type-aware', '--deny-warnings'],
  ['tsc'],
  ['actionlint', '.github/workflows/ci.yml', 'deploy/workflow/proviso.yml'],
];
const choice = process.argv.slice(2);

await orExit(async () => {
  const env = await setUp('test');
  env.PATH = [join(root, 'node_modules', '.bin'), env.PATH].join(delimiter);
  const step = ([command, ...args]) => {
    say([command, ...args].join(' '));
    return runStep(command, args, { cwd: root, env });
  };
  // Each runs to its end, so that one run shows every complaint.
  const results = await Promise.allSettled((choice.length === 0 ? STATIC_CHECKS : []).map(step));
  const failed = results.find(({ status }) => status === 'rejected');
  if (failed) throw failed.reason;
  await step(['vitest', 'run', ...choice]);
});
