import { defineConfig } from 'vitest/config';

const inFolders = (folders: string): string[] => [`test/{${folders}}/**/*.test.ts`];
const UNIT = ['test/unit/**/*.test.ts'];
const PROGRAMS = inFolders('cli,discovery,edit,measure,render');

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: UNIT, testTimeout: 30_000 } },
      { test: { name: 'programs', include: PROGRAMS, testTimeout: 120_000 } },
      {
        test: {
          name: 'servers',
          include: ['test/**/*.test.ts'],
          exclude: [...UNIT, ...PROGRAMS],
          testTimeout: 120_000,
          hookTimeout: 180_000,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
