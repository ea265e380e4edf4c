import type { TargetConfig } from '../../model/config.ts';
import { matchesAny } from '../../util/globs.ts';
import { pathsOf, type Recipe, type Target, targetAt } from '../../model/target.ts';

export function configuredTarget(entry: TargetConfig, path: string): Target {
  return adjusted(targetAt(entry.name, path), entry);
}

/** The target that a controller has at an entry's path, and that the entry is about. */
export function controlledTargetFor(
  { name, path }: TargetConfig,
  found: readonly Target[],
): Target | undefined {
  const controlled = found.filter(
    (target) => target.controller && pathsOf(target).some((own) => own === path),
  );
  return (
    controlled.find((target) => target.name === name) ?? (controlled.length === 1 ? controlled[0] : undefined)
  );
}

function isFoundFolder({ name, recipes }: Target, path: string): boolean {
  return (
    name === (path || '.') || recipes.some((one) => one.kind === 'folder' && one.application !== undefined)
  );
}

/**
 * An entry with a path is a target, in place of one found there. One without adds to those that its name matches.
 * The environment and the context that an entry gives hold for all that its target declares.
 */
export function withConfiguration(found: readonly Target[], entries: readonly TargetConfig[]): Target[] {
  const replaced = new Set<Target>();
  const given = new Map<string, TargetConfig[]>();
  const configured = (target: Target, entry: TargetConfig): Target => {
    given.set(target.id, [entry, ...(given.get(target.id) ?? [])]);
    return adjusted(target, entry);
  };
  const explicit = entries.flatMap((entry) => {
    const { path, name } = entry;
    if (path === undefined) return [];
    const here = found.filter((target) => pathsOf(target).includes(path) && !replaced.has(target));
    const same =
      here.find(({ id }) => `${id} in `.startsWith(`folder ${name} in `)) ?? controlledTargetFor(entry, here);
    // Another entry's root, or a cluster's, may be at the same path.
    for (const target of here)
      if (target === same || (!target.controller && !target.cluster?.root && isFoundFolder(target, path)))
        replaced.add(target);
    return [configured({ ...(same ?? targetAt(name, path)), name, evidence: 'declared' }, entry)];
  });
  const additions = entries.filter(({ path }) => path === undefined);
  const targets = [...explicit, ...found.filter((target) => !replaced.has(target))].map((target) =>
    additions.filter(({ name }) => matchesAny([name], target.name)).reduce(configured, target),
  );
  const byId = new Map(targets.map((target) => [target.id, target]));
  const inherited = (target: Target | undefined, key: 'environment' | 'context'): string | undefined => {
    const parent = byId.get(target?.parent ?? '');
    // What a hub deploys to another cluster is not reached by the hub's context.
    const isAway = target?.cluster !== null && target?.cluster.name !== parent?.cluster?.name;
    const hasOwn = key === 'context' || target?.cluster?.foundIn !== 'destination';
    const own = given.get(target?.id ?? '')?.find((entry) => entry[key] !== undefined)?.[key];
    return (
      own ??
      (!parent || (isAway && hasOwn && (key === 'context' || target?.environment))
        ? undefined
        : inherited(parent, key))
    );
  };
  return given.size === 0
    ? targets
    : targets.map((target) => ({
        ...target,
        environment: inherited(target, 'environment') ?? target.environment,
        context: inherited(target, 'context') ?? target.context,
      }));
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
