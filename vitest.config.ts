import { availableParallelism, totalmem } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { SHORT_LIVED } from './lab/short-lived.ts';

const UNIT = [
  'test/{card,docs,footprint,intent,kube,model,redact,risk,sync,util,yaml}/**/*.test.ts',
  'test/**/*.unit.test.ts',
];
const PROGRAMS = ['test/{cli,edit,flows,helm,render}/**/*.test.ts'];
// A new machine has no durations to go by, so the folders with the longest files are named.
const LONGEST_FIRST = ['faults', 'terraform', 'e2e', 'install', 'tools', 'app', 'store', 'cluster', 'lab'];
const BYTES_PER_WORKER = 1.75 * 2 ** 30;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      LONGEST_FIRST.toReversed().findIndex((folder) => moduleId.includes(`/test/${folder}/`));
    // oxlint-disable-next-line unicorn/no-array-sort -- the sequencer's own method
    return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a));
  }
}

const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);

export default defineConfig({
  test: {
    // A file waits on its servers for much of its time, so there are more workers than cores.
    maxWorkers: Math.max(2, Math.min(availableParallelism() + 2, Math.floor(memory / BYTES_PER_WORKER))),
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { name: 'unit', include: UNIT, isolate: false, testTimeout: 120_000 } },
      // Isolated, so that no file is answered from the caches that another has filled.
      {
        test: {
          name: 'programs',
          include: PROGRAMS,
          exclude: UNIT,
          execArgv: ['--liftoff-only'],
          testTimeout: 120_000,
        },
      },
      {
        test: {
          name: 'servers',
          include: ['test/**/*.test.ts'],
          exclude: [...UNIT, ...PROGRAMS],
          globalSetup: 'test/support/empty-store.ts',
          execArgv: SHORT_LIVED,
          testTimeout: 120_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
