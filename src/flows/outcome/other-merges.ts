import type { Commit } from '../../git/repository.ts';
import { objectKeyOf } from '../../kube/fact-keys.ts';
import { refOf } from '../../kube/object.ts';
import type { Prediction } from '../../model/outcome.ts';
import type { RenderUnit } from '../../render/layout.ts';
import type { Rendering } from '../../render/rendering.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { type Base, layoutOf } from '../base.ts';

/**
 * The objects that other commits change, and that the same sync may have applied: those that were waiting when the
 * change was measured, those merged between then and this merge, and those up to the `later` commits.
 */
export async function changedByOtherMerges(
  merged: Base,
  { base, pending = [] }: Prediction,
  units: readonly RenderUnit[],
  later: readonly Commit[],
): Promise<Set<string>> {
  const { repository, commit } = merged;
  const [measured, parent] = await Promise.all([
    base === undefined ? undefined : repository.findCommit(base),
    repository.findCommit(`${commit.sha}^`),
  ]);
  const spans = [
    ...(measured && parent ? [[measured, parent] as const] : []),
    ...later.map((one) => [commit, one] as const),
  ].filter(([from, to]) => from.tree !== to.tree);
  const changed = new Set(pending);
  for (const { ref, target } of units) {
    const renderAt = async ({ tree }: Commit): Promise<Rendering> => {
      const { layout } = await layoutOf(merged, tree);
      return layout.render(await layout.part(ref));
    };
    for (const [from, to] of spans) {
      const sides = await attempt(Promise.all([renderAt(from), renderAt(to)]));
      for (const { object } of sides instanceof ProvisoError ? [] : sides[0].changesTo(sides[1]))
        changed.add(objectKeyOf({ target: target.name, ...refOf(object) }));
    }
  }
  return changed;
}
