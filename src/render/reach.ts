import { attempt, ProvisoError } from '../util/errors.ts';
import type { Target } from '../model/target.ts';
import { contentOf, type Layout, type RenderUnit } from './layout.ts';
import { type ObjectChange, Rendering } from './rendering.ts';

/** Something on both sides of a change. It is missing on one side if the change adds or removes it. */
export interface Pair<T> {
  before: T | undefined;
  after: T | undefined;
  /** `after`, or else `before`. */
  either: T;
}

export interface Difference {
  before: Rendering;
  after: Rendering;
  objects: ObjectChange[];
}

export interface UnitChange extends Pair<RenderUnit> {
  difference: Difference | ProvisoError;
}

/** The targets whose files or definition differ between two layouts. Nothing is rendered. */
export async function reach(
  before: Layout,
  after: Layout,
  paths: readonly string[],
): Promise<Pair<Target>[]> {
  const [old, current, ...reached] = await Promise.all([
    before.targets(),
    after.targets(),
    before.reachedBy(paths),
    after.reachedBy(paths),
  ]);
  const touched = new Set(reached.flat().map(({ id }) => id));
  if (old === current)
    return old.filter(({ id }) => touched.has(id)).map((one) => ({ before: one, after: one, either: one }));
  const definition = (target: Target | undefined): string =>
    JSON.stringify({ ...target, name: null, declaration: null });
  // A second cluster renames the first one's targets, and a new path changes an Application's id.
  const kept = new Set(old.map(({ id }) => id)).intersection(new Set(current.map(({ id }) => id)));
  return paired(old, current, ({ id, name }) => (kept.has(id) ? `id ${id}` : `name ${name}`)).filter(
    (pair) => touched.has(pair.either.id) || definition(pair.before) !== definition(pair.after),
  );
}

/** How the parts of one target differ. A part whose content is the same on both sides is not rendered. */
export async function compare(before: Layout, after: Layout, target: Pair<Target>): Promise<UnitChange[]> {
  const [old, current] = await Promise.all([
    target.before ? before.units(target.before) : [],
    target.after ? after.units(target.after) : [],
  ]);
  const differing = paired(old, current, ({ ref }) => ref.release ?? '').filter(
    (pair) => !pair.before || !pair.after || contentOf(pair.before) !== contentOf(pair.after),
  );
  const differenceOf = async (pair: Pair<RenderUnit>): Promise<Difference> => {
    const [from, to] = await Promise.all([
      pair.before ? before.render(pair.before) : Rendering.EMPTY,
      pair.after ? after.render(pair.after) : Rendering.EMPTY,
    ]);
    return { before: from, after: to, objects: from.changesTo(to) };
  };
  const changes = await Promise.all(
    differing.map(async (pair) => ({ ...pair, difference: await attempt(differenceOf(pair)) })),
  );
  // Where the target's own objects cannot be rendered, its releases only seem to be gone.
  const broken = changes.find(
    ({ either, difference }) => either.ref.release === undefined && difference instanceof ProvisoError,
  );
  return broken ? [broken] : changes;
}

function paired<T>(before: readonly T[], after: readonly T[], keyOf: (item: T) => string): Pair<T>[] {
  const [old, current] = [before, after].map((items) => new Map(items.map((item) => [keyOf(item), item])));
  return [...new Map([...(old ?? []), ...(current ?? [])])].map(([key, either]) => ({
    before: old?.get(key),
    after: current?.get(key),
    either,
  }));
}
