import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      // Needs Git and Kustomize, but starts no server.
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      {
        test: {
          name: 'servers',
          include: ['test/**/*.test.ts'],
          exclude: ['test/unit/**'],
          testTimeout: 120_000,
          hookTimeout: 180_000,
          // Each file starts a control plane of its own.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
