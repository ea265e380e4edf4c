import type { Recipe, Target } from '../model/target.ts';

/** The target as its controller reads it, at the tags, commits or branches of this repository that it is pinned to. */
export function atItsPins(target: Target): Target {
  if (!target.recipes.some(isPinned)) return target;
  return {
    ...target,
    recipes: target.recipes.map((recipe) => (isPinned(recipe) ? { ...recipe, followsPins: true } : recipe)),
    controller: target.controller && { ...target.controller, pinnedTo: null },
  };
}

function isPinned(recipe: Recipe): boolean {
  if (recipe.kind === 'unsupported' || recipe.kind === 'release') return false;
  const refs = recipe.kind === 'folder' ? Object.values(recipe.refsFrom ?? {}) : [];
  return [recipe.from, ...refs].some((source) => source?.url === null);
}
