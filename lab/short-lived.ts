/** The test suite sets this variable; the demo and the benchmarks do not. */
export const IN_TESTS = 'LAB_IN_TESTS';

/** A process that ends within a minute spends more on optimising its code than it gets back. */
export const SHORT_LIVED = ['--liftoff-only', '--max-opt=1'];

/** Go then collects its garbage less often, and uses about twice the memory. */
export const LAZY_GO = { GOGC: '400' };

export function nodeFlags(): string[] {
  return process.env[IN_TESTS] ? SHORT_LIVED : [];
}
