import type { Commit } from '../../git/repository.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { LIMITS } from '../../util/limits.ts';
import type { KubeObject } from '../../kube/object.ts';
import { pathsOf, type Target } from '../../model/target.ts';
import type { Layout, RenderUnit } from '../../render/layout.ts';
import type { Rendering } from '../../render/rendering.ts';
import { type Base, layoutOf } from '../base.ts';
import type { Found } from './find-object.ts';

export interface Version {
  unit: RenderUnit;
  rendering: Rendering;
  object: KubeObject;
}

/** The object at each earlier version of its target, newest first. Commits to other files cost nothing. */
export async function* earlierVersions(base: Base, found: Found): AsyncGenerator<Version> {
  let commit: Commit | undefined = base.commit;
  let { layout } = base;
  let { target } = await layout.part({ target: found.unit.ref.target });
  for (let depth = 0; depth < LIMITS.historyDepth; depth++) {
    commit = await base.repository.beforeLastChange(commit, await filesBehind(layout, target));
    if (!commit) return;
    ({ layout } = await layoutOf(base, commit.tree));
    const { name } = target;
    target = (await layout.targets()).find((one) => one.name === name) ?? target;
    const unit = (await layout.units(target)).find(({ ref }) => ref.release === found.unit.ref.release);
    // A version that does not render was never applied.
    const rendering = unit && (await attempt(layout.render(unit)));
    const object = rendering instanceof ProvisoError ? undefined : rendering?.find(found.object);
    if (unit && object && rendering && !(rendering instanceof ProvisoError))
      yield { unit, rendering, object };
  }
}

/** A target's own files, and those that its declaration is made from. */
async function filesBehind(layout: Layout, target: Target, depth = 0): Promise<string[]> {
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
