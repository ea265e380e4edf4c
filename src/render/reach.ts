import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../model/target.ts';
import { distinct } from '../model/words.ts';
import type { Layout } from './layout.ts';
import { type ObjectChange, Rendering } from './rendering.ts';

/** One target on both sides of a change. It is missing on one side if the change adds or removes it. */
export interface ReachedTarget {
  target: Target;
  before: Target | undefined;
  after: Target | undefined;
}

export interface TargetChange {
  before: Rendering;
  after: Rendering;
  objects: ObjectChange[];
}

/** The targets whose files or definition differ between two layouts. Nothing is rendered. */
export async function reach(
  before: Layout,
  after: Layout,
  paths: readonly string[],
): Promise<ReachedTarget[]> {
  const byName = async (layout: Layout): Promise<Map<string, Target>> =>
    new Map((await layout.targets()).map((target) => [target.name, target]));
  const [old, current, ...reached] = await Promise.all([
    byName(before),
    byName(after),
    before.reachedBy(paths),
    after.reachedBy(paths),
  ]);
  const touched = new Set(reached.flat().map(({ name }) => name));
  return distinct([...old.keys(), ...current.keys()]).flatMap((name) => {
    const pair = { before: old.get(name), after: current.get(name) };
    const target = pair.after ?? pair.before;
    return target && (touched.has(name) || !isDeepStrictEqual(pair.before, pair.after))
      ? [{ target, ...pair }]
      : [];
  });
}

export async function compare(before: Layout, after: Layout, reached: ReachedTarget): Promise<TargetChange> {
  const [old, current] = await Promise.all([
    reached.before ? before.render(reached.before) : Rendering.EMPTY,
    reached.after ? after.render(reached.after) : Rendering.EMPTY,
  ]);
  return { before: old, after: current, objects: old.changesTo(current) };
}
