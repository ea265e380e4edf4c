import { afterAll, vi } from 'vitest';

// Runs before each file of a worker that runs several. Libraries stay loaded, since they take seconds to load.
// Proviso's own modules are evaluated anew, so that no file is answered from a cache that another has filled.
vi.resetModules();
// Each copy of the lab's modules listens for signals.
process.setMaxListeners(0);

const environment = { ...process.env };
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, environment);
});
