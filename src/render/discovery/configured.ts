import type { TargetConfig } from '../../model/config.ts';
import { matchesAny } from '../../util/globs.ts';
import { pathsOf, type Recipe, type Target, targetAt } from '../../model/target.ts';

export function configuredTargets(entries: readonly TargetConfig[]): Target[] {
  return entries.flatMap((entry) =>
    entry.path === undefined ? [] : [adjusted(targetAt(entry.name, entry.path), entry)],
  );
}

/** An entry with a path is a target, in place of one found there. One without adds to those that its name matches. */
export function withConfiguration(found: readonly Target[], entries: readonly TargetConfig[]): Target[] {
  const replaced = new Set<Target>();
  const explicit = entries.flatMap((entry) => {
    const { path, name } = entry;
    if (path === undefined) return [];
    const here = found.filter((target) => pathsOf(target).includes(path) && !replaced.has(target));
    const controlled = here.filter(({ controller }) => controller);
    const same =
      controlled.find((target) => target.name === name) ??
      (controlled.length === 1 ? controlled[0] : undefined);
    for (const target of here) if (target === same || !target.controller) replaced.add(target);
    return [adjusted({ ...(same ?? targetAt(name, path)), name }, entry)];
  });
  const additions = entries.filter(({ path }) => path === undefined);
  return [...explicit, ...found.filter((target) => !replaced.has(target))].map((target) =>
    additions.filter(({ name }) => matchesAny([name], target.name)).reduce(adjusted, target),
  );
}

function adjusted(target: Target, entry: TargetConfig): Target {
  const { recurse, helm } = entry;
  // How a controller's own target is rendered is for the controller to say.
  const withSettings = (recipe: Recipe): Recipe =>
    recipe.kind !== 'folder' || target.controller
      ? recipe
      : {
          ...recipe,
          source: { ...recipe.source, ...(recurse && { directory: { recurse } }), ...(helm && { helm }) },
        };
  return {
    ...target,
    recipes: target.recipes.map(withSettings),
    namespace: entry.namespace ?? target.namespace,
    environment: entry.environment ?? target.environment,
    context: entry.context ?? target.context,
  };
}
