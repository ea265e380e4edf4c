// Loaded into the app with --import. On SIGUSR2 it logs what is still in use after a full collection.
process.on('SIGUSR2', () => {
  const { rss } = process.memoryUsage();
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  const peak = process.resourceUsage().maxRSS * 1024;
  process.stdout.write(`${JSON.stringify({ probe: { live: heapUsed + external, rss, peak } })}\n`);
});
