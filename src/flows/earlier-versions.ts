import type { Commit } from '../git/repository.ts';
import { pathsOf, type Target } from '../model/target.ts';
import type { Layout, RenderUnit } from '../render/layout.ts';
import type { Rendering } from '../render/rendering.ts';
import { attempt, ProvisoError } from '../util/errors.ts';
import { LIMITS } from '../util/limits.ts';
import { type Base, layoutOf } from './base.ts';

export interface Version {
  unit: RenderUnit;
  rendering: Rendering;
  /** When the commit was made that ended this version. */
  replacedAt: Date;
  replacedBy: Commit;
}

export interface Lookback {
  /** Only changes to these files make a version. The default is all that the target is made from. */
  paths?: readonly string[];
  /** Versions that ended before this time are left out. */
  since?: Date;
}

/** Each earlier version of a unit in Git, newest first. Commits to other files cost nothing. */
export async function* earlierVersions(
  base: Base,
  { ref }: RenderUnit,
  { paths, since }: Lookback = {},
): AsyncGenerator<Version> {
  let commit: Commit = base.commit;
  let { layout } = base;
  let { target } = await layout.part({ target: ref.target });
  for (let depth = 0; depth < LIMITS.historyDepth; depth++) {
    const change = await base.repository.lastChange(commit, paths ?? (await filesBehind(layout, target)));
    const parent = change && (await base.repository.findCommit(`${change.sha}^`));
    if (!change || !parent || (since && change.committedAt < since)) return;
    commit = parent;
    ({ layout } = await layoutOf(base, commit.tree));
    const { name } = target;
    target = (await layout.targets()).find((one) => one.name === name) ?? target;
    const unit = (await layout.units(target)).find((one) => one.ref.release === ref.release);
    // A version that does not render was never applied.
    const rendering = unit && (await attempt(layout.render(unit)));
    if (unit && rendering && !(rendering instanceof ProvisoError))
      yield { unit, rendering, replacedAt: change.committedAt, replacedBy: change };
  }
}

/** A target's own files, and those that its declaration is made from. */
export async function filesBehind(layout: Layout, target: Target, depth = 0): Promise<string[]> {
  const { inputs } = await layout.source(target);
  const own = [
    ...(depth === 0 ? pathsOf(target) : []),
    ...inputs.files.keys(),
    ...inputs.related,
    ...(target.declaration?.files ?? []),
  ];
  const owner = target.declaration?.valueSource.owner;
  const parent =
    owner && 'unit' in owner
      ? (await layout.targets()).find(({ id }) => id === owner.unit.target)
      : undefined;
  return parent && parent.id !== target.id
    ? [...own, ...(await filesBehind(layout, parent, depth + 1))]
    : own;
}
