import { isDeepStrictEqual } from 'node:util';
import type { Facts } from '../model/facts.ts';
import { type Policy, policyFor } from '../model/policy.ts';
import type { Level } from '../model/verdict.ts';
import type { Actor } from './rule.ts';

/** For how many seconds a pass may rest on these facts, or undefined where their age does not matter. */
export function lifetimeOf(facts: Facts, policy: Policy, actor: Actor, level: Level): number | undefined {
  const hasClusterFacts = facts.objects.length > 0 && facts.unavailable.length === 0;
  if (!hasClusterFacts || level < (actor.kind === 'agent' ? 'L2' : 'L3')) return undefined;
  return policyFor(
    policy,
    facts.targets.map(({ environment }) => environment),
  ).factsTtl;
}

/** Whether two readings of the cluster say the same about a change. The time and the calendar are not the cluster's. */
export function saySame(a: Facts, b: Facts): boolean {
  return isDeepStrictEqual(substanceOf(a), substanceOf(b));
}

/** Through JSON, as the store keeps it. */
function substanceOf(facts: Facts): unknown {
  return JSON.parse(JSON.stringify({ ...facts, measuredAt: null, timing: facts.timing.rolloutsUnderWay }));
}
