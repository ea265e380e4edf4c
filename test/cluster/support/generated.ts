import * as fc from 'fast-check';
import { cpu, daemon, quota, rolling, set, updating, web } from './objects.ts';
import { RECREATE } from './scenarios.ts';

const size = fc.integer({ min: 0, max: 6 });
const amount = fc.constantFrom<any>(1, 2, 3, '10%', '34%', '50%', '100%');
const version = fc.constantFrom(1, 2, 2, 2);
const strategy = fc.oneof(
  fc.constantFrom<any>({}, RECREATE),
  fc.tuple(amount, amount).map(([surge, unavailable]) => rolling(surge, unavailable)),
  amount.chain((one) => fc.constantFrom(rolling(0, one), rolling(one, 0))),
);

const deployments = fc.tuple(size, size, version, strategy).map(([from, to, next, spec]) => ({
  commits: [web(from, 1, spec), web(from === to && next === 1 ? to + 1 : to, next, spec)],
}));
const underQuota = fc
  .tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 0, max: 1 }), strategy)
  .map(([pods, spare, spec]) => ({
    commits: [web(pods, 1, spec), web(pods, 2, spec)],
    quota: quota({ pods: pods + spare }),
    blocked: 'either',
  }));
const statefulSets = fc
  .tuple(size, size, fc.integer({ min: 0, max: 3 }), fc.constantFrom('OrderedReady', 'Parallel'))
  .map(([from, to, partition, podManagementPolicy]) => ({
    commits: [
      set(from, 1, { podManagementPolicy }),
      set(to, 2, { podManagementPolicy, ...updating({ partition }) }),
    ],
  }));
const cpuQuotas = fc
  .tuple(
    fc.integer({ min: 1, max: 4 }),
    fc.integer({ min: 1, max: 3 }),
    fc.integer({ min: 1, max: 3 }),
    fc.nat(3),
    strategy,
  )
  .map(([pods, old, next, spare, spec]) => ({
    commits: [web(pods, 1, spec, cpu(old)), web(pods, 2, spec, cpu(next))],
    quota: quota({ cpu: pods * Math.max(old, next - 1) + spare }),
    blocked: 'either',
  }));
// Each step may leave pods behind for the next, or go back to an earlier template.
const history = (make, hold) =>
  fc
    .array(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 3 }), hold), {
      minLength: 3,
      maxLength: 3,
    })
    .map((steps) => ({ commits: steps.map((step) => make(...step)) }));
const pauses = history(
  web,
  fc.boolean().map((paused) => ({ paused })),
);
const partitions = history(
  set,
  fc.nat(3).map((partition) => updating({ partition })),
);
const daemonSets = amount
  .chain((one) => fc.constantFrom<any>({ maxUnavailable: one }, { maxSurge: one, maxUnavailable: 0 }))
  .map((update) => ({ commits: [daemon(), daemon(2, updating(update))] }));

/** The same seed gives the same scenarios. */
export const generated = (seed, numRuns) =>
  fc.sample<any>(
    fc.oneof(deployments, deployments, underQuota, cpuQuotas, statefulSets, pauses, partitions, daemonSets),
    { seed, numRuns },
  );
