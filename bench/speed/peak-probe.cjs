// Preloaded into a command, to say how much memory it held at most.
process.once('exit', () => console.error(`peak bytes: ${process.resourceUsage().maxRSS * 1024}`));
