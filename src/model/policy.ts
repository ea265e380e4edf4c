import * as z from 'zod';
import { durationSeconds, name, names, section } from './config-parts.ts';
import type { WorkloadFact } from './facts.ts';
import { matchesAny } from '../util/globs.ts';

const teamRule = z.strictObject({
  name: z.string().regex(/^[a-z\d][a-z\d-]{0,62}$/, 'must be lower-case letters, digits and dashes'),
  when: z.string().min(1).max(4000).describe('A CEL expression. The rule fails when it is true.'),
  effect: z.enum(['refuse', 'ask', 'warn']).default('refuse'),
  message: z.string().max(500).optional(),
  remedy: z.string().max(500).optional(),
});

const routineEntry = z.strictObject({
  group: z.string().max(253).describe('The API group. Globs are allowed.'),
  kind: name,
  fields: z
    .array(z.string().min(1).max(300))
    .min(1)
    .optional()
    .describe('Only these fields, and all below them. The default is every field.'),
});
export type Routine = z.output<typeof routineEntry>;

/** A limit on the pods of a whole change, on the share of each workload's pods, or both. */
export interface PodLimit {
  pods?: number | undefined;
  percent?: number | undefined;
}

export const DEFAULT_POD_LIMIT = 5;

const podLimit = z
  .union([z.int().min(0), z.string().regex(/^\d{1,4}%$/)], 'must be a whole number, or a share such as 25%')
  .transform((limit): PodLimit =>
    typeof limit === 'number' ? { pods: limit } : { percent: Number.parseInt(limit, 10) },
  );

/** What an environment may set otherwise. */
const limits = z.strictObject({
  maxAffectedPods: podLimit,
  rollbacks: z.enum(['ask', 'refuse']),
  denySingleton: z.boolean(),
  denyCrossNamespace: z.boolean(),
  maxMonthlyCostDelta: z.number().min(0),
  contributorLimits: z.enum(['warn', 'ask']),
  factsTtl: durationSeconds,
  rules: z.array(teamRule),
});

export const policySchema = z.strictObject({
  namespaces: section(
    z.strictObject({
      protect: z
        .array(name)
        .default(['kube-system', 'kube-public', 'kube-node-lease', 'flux-system', 'argocd']),
      allow: z.array(name).default(['*']),
    }),
    {},
  ),
  clusterKinds: names,
  routine: section(z.array(routineEntry), []),
  maxAffectedPods: limits.shape.maxAffectedPods.prefault(DEFAULT_POD_LIMIT),
  rollbacks: limits.shape.rollbacks.default('ask'),
  denySingleton: limits.shape.denySingleton.default(true),
  denyCrossNamespace: limits.shape.denyCrossNamespace.default(true),
  maxMonthlyCostDelta: limits.shape.maxMonthlyCostDelta.optional(),
  contributorLimits: limits.shape.contributorLimits.default('warn'),
  factsTtl: durationSeconds.prefault('15m'),
  paceWindow: durationSeconds.prefault('1h').pipe(z.number().max(86_400, 'must be at most 24h')),
  proposalTtl: durationSeconds.prefault('7d'),
  followFor: durationSeconds.prefault('15m'),
  approvals: section(
    z.strictObject({ users: names, teams: names, allowSelfApproval: z.boolean().default(false) }),
    {},
  ),
  rules: section(limits.shape.rules, []),
  environments: section(z.record(name, limits.partial()), {}),
});

export type Policy = z.output<typeof policySchema> & {
  /** While a change is judged: the recent steps that have used up some of a workload's limit. */
  stepsOn?: (workload: WorkloadFact) => { number: number; pods: number }[];
};

/** The policy for a change to these environments. Where it reaches several, the strictest of each setting holds. */
export function policyFor(policy: Policy, environments: readonly (string | null)[]): Policy {
  const each = environments.map((environment) =>
    Object.entries(policy.environments)
      .filter(([glob]) => environment !== null && matchesAny([glob], environment))
      .reduce<Policy>(
        (result, [, own]) => ({ ...result, ...own, rules: [...result.rules, ...(own.rules ?? [])] }),
        policy,
      ),
  );
  if (each.length === 0) return policy;
  const least = (value: (one: Policy) => number | undefined): number =>
    Math.min(...new Set(each.map((one) => value(one) ?? Infinity)));
  const leastIfAny = (value: (one: Policy) => number | undefined): number | undefined =>
    Number.isFinite(least(value)) ? least(value) : undefined;
  return {
    ...policy,
    maxAffectedPods: {
      pods: leastIfAny((one) => one.maxAffectedPods.pods),
      percent: leastIfAny((one) => one.maxAffectedPods.percent),
    },
    rollbacks: each.some((one) => one.rollbacks === 'refuse') ? 'refuse' : 'ask',
    denySingleton: each.some((one) => one.denySingleton),
    denyCrossNamespace: each.some((one) => one.denyCrossNamespace),
    maxMonthlyCostDelta: leastIfAny((one) => one.maxMonthlyCostDelta),
    contributorLimits: each.some((one) => one.contributorLimits === 'ask') ? 'ask' : 'warn',
    factsTtl: least((one) => one.factsTtl),
    rules: [...new Set(each.flatMap((one) => one.rules))],
  };
}
