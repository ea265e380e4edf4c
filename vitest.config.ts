import { globSync, readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { IN_TESTS, SHORT_LIVED } from './lab/short-lived.ts';

const UNIT = [
  'test/{card,docs,footprint,intent,kube,model,redact,risk,sync,util,yaml}/**/*.test.ts',
  'test/**/*.unit.test.ts',
];
const PROGRAMS = ['test/{cli,edit,flows,helm,remote,render}/**/*.test.ts'];
/** The differential run, the fault run, `act`, the browser and the installs. */
const SYSTEM = [
  'test/{differential,faults,install}/**/*.test.ts',
  'test/e2e/{around-merge,browser,night,workflow}.test.ts',
];
/** These start a control plane, or have CI run Terraform. */
const SYSTEM_SERVERS = [
  'test/{cluster,e2e}/**/*.test.ts',
  'test/terraform/{apply,aws,lost-store,plan,unreviewed}.test.ts',
  'test/tools/{actions,incident,observe,terraform-plan}.test.ts',
  'test/{lab/demo,lab/demo-seed,network/corporate-network}.test.ts',
];
/** These change their process for good: nock slows every later request, and the embedded store keeps its memory. */
const ISOLATED = globSync('test/**/*.test.ts', { cwd: import.meta.dirname }).filter((file) =>
  /from 'nock'|github-faults|vi\.mock\(|store\/embedded/.test(
    readFileSync(`${import.meta.dirname}/${file}`, 'utf8'),
  ),
);

// A worker serves one project, so projects run one after another. Within one, the longest files start first.
const PROJECT_ORDER = ['system', 'system-servers', 'servers', 'isolated', 'programs', 'unit'];
const FOLDER_ORDER = ['faults', 'terraform', 'cluster', 'e2e', 'install', 'tools', 'app', 'store', 'lab'];
const BYTES_PER_WORKER = 1.75 * 2 ** 30;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId, project }: TestSpecification): number =>
      100 * PROJECT_ORDER.indexOf(project.name) -
      FOLDER_ORDER.toReversed().findIndex((folder) => moduleId.includes(`/test/${folder}/`));
    // oxlint-disable-next-line unicorn/no-array-sort -- the sequencer's own method
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
const always = { env: { [IN_TESTS]: '1' }, execArgv: SHORT_LIVED, testTimeout: 120_000 };
// These workers live long enough for V8's quicker optimiser to pay off.
const inSharedWorkers = {
  isolate: false,
  setupFiles: 'test/support/fresh-file.ts',
  execArgv: ['--liftoff-only', '--max-opt=2'],
};
const CHECK_TRAFFIC = 'test/github/published/check-traffic.ts';
const withServers = {
  ...always,
  globalSetup: 'test/support/shared-postgres.ts',
  setupFiles: [CHECK_TRAFFIC],
  hookTimeout: 180_000,
};

const withServersInSharedWorkers = {
  ...withServers,
  ...inSharedWorkers,
  setupFiles: [inSharedWorkers.setupFiles, CHECK_TRAFFIC],
};

export default defineConfig({
  test: {
    // A file waits on its servers for much of its time, so there are more workers than cores.
    maxWorkers: Math.max(2, Math.min(availableParallelism() + 2, Math.floor(memory / BYTES_PER_WORKER))),
    sequence: { sequencer: LongestFirst },
    reporters: ['dot'],
    projects: [
      { test: { name: 'unit', include: UNIT, isolate: false, testTimeout: 120_000 } },
      {
        test: {
          ...always,
          ...inSharedWorkers,
          name: 'programs',
          include: PROGRAMS,
          exclude: [...UNIT, ...ISOLATED],
        },
      },
      {
        test: {
          ...withServersInSharedWorkers,
          name: 'servers',
          include: ['test/**/*.test.ts'],
          exclude: [...UNIT, ...PROGRAMS, ...SYSTEM, ...SYSTEM_SERVERS, ...ISOLATED],
        },
      },
      {
        test: {
          ...withServersInSharedWorkers,
          name: 'system-servers',
          include: SYSTEM_SERVERS,
          exclude: [...UNIT, ...SYSTEM, ...ISOLATED],
        },
      },
      { test: { ...withServers, name: 'isolated', include: ISOLATED, exclude: [...UNIT, ...SYSTEM] } },
      { test: { ...withServers, name: 'system', include: SYSTEM, exclude: UNIT } },
    ],
  },
});
