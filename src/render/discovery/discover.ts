import { posix } from 'node:path';
import pLimit from 'p-limit';
import type { TargetConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { folderOf } from '../../util/file-paths.ts';
import { checkCount, LIMITS } from '../../util/limits.ts';
import { identityOf, type KubeObject } from '../../kube/object.ts';
import type { KnownCluster } from '../../model/known-cluster.ts';
import type { Target } from '../../model/target.ts';
import { compareText, quoted } from '../../util/words.ts';
import { clusterOf, type Written } from '../catalog.ts';
import { configuredTargets, withConfiguration } from './configured.ts';
import { type Declared, declaresTargets, targetsDeclaredBy } from './declarations.ts';
import { folderTargets } from './folder-targets.ts';
import type { Inputs } from '../inputs.ts';
import type { SourceContext } from '../source.ts';
import { bootstrapFolders, declaringTemplates } from './starting-points.ts';
import { withNames } from './target-names.ts';

export interface Discovery {
  clusters: KnownCluster[];
  targets: Target[];
  /** Why something may deploy from this repository that is not among the targets. */
  notFollowed: string[];
}

export interface Explorer extends SourceContext {
  inputsOf(target: Target): Promise<Inputs>;
  /** The target's objects that mention Argo CD or Flux. */
  controllersOf(target: Target): Promise<KubeObject[]>;
}

/**
 * Finds the targets as the controllers do: from the declarations that nothing else renders, down through
 * those that they render. Only a target that is made from a declaration is rendered for this.
 */
export async function discover(explorer: Explorer, entries: readonly TargetConfig[]): Promise<Discovery> {
  const { snapshot, catalog } = explorer;
  const { objects, unreadable } = await catalog.controllers();
  const written = objects.filter(({ object }) => declaresTargets(object));
  const templates = await declaringTemplates(snapshot, unreadable);
  const declaring = new Set([...written.map(({ file }) => file), ...templates]);
  const clusterFor = clusterFinder(written);
  const asWritten = await declaredBy(written, async (one) => ({
    file: one.file,
    ...(await targetsDeclaredBy(one, [one.file], clusterFor(one.file), explorer)),
  }));

  const declarationsIn = async (target: Target): Promise<string[]> =>
    declaring.size === 0
      ? []
      : [...(await explorer.inputsOf(target)).files.keys()].filter((path) => declaring.has(path));
  const renderedBy = async (targets: Target[]): Promise<Set<string>> => {
    const others = targets.map(async (target) =>
      (await declarationsIn(target)).filter((path) => !target.declaration?.files.includes(path)),
    );
    return new Set((await Promise.all(others)).flat());
  };

  const configured = configuredTargets(entries);
  const claimed = await renderedBy([...configured, ...asWritten.flatMap(({ targets }) => targets)]);
  const loose = [...declaring].filter((path) => !claimed.has(path));
  const bootstraps = await bootstrapFolders(loose, snapshot, (target) => explorer.inputsOf(target));
  for (const path of await renderedBy(bootstraps)) claimed.add(path);

  const found = new Map<string, Target>();
  const notFollowed = new Set<string>();
  const explained = new Set<string>();
  async function add({ targets, notFollowed: reasons }: Declared): Promise<void> {
    for (const reason of reasons) notFollowed.add(reason);
    const fresh = targets.filter((target) => !found.has(target.id) && found.set(target.id, target));
    checkTargets(found.size);
    const children = await Promise.all(fresh.map(childrenOf));
    for (const declared of children.flat()) await add(declared);
  }
  async function childrenOf(target: Target): Promise<Declared[]> {
    const files = await declarationsIn(target);
    const rendered = files.length === 0 ? [] : await attempt(explorer.controllersOf(target));
    if (rendered instanceof ProvisoError) {
      notFollowed.add(`target ${quoted(target.name)} cannot be rendered`);
      return [];
    }
    for (const path of files) explained.add(path);
    const cluster =
      target.controller?.kind === 'Kustomization' ? target.destination : clusterOf(`${target.name}/`);
    const held = rendered.filter(declaresTargets).map((object) => ({
      object,
      valueSource: { owner: { unit: { target: target.id }, object }, path: [] },
    }));
    return declaredBy(held, (one) => targetsDeclaredBy(one, [], cluster, explorer));
  }

  await add({ targets: [...configured, ...bootstraps], notFollowed: [] });
  for (const declared of asWritten) if (!claimed.has(declared.file)) await add(declared);
  // What only a broken target, or a circle of them, would have rendered is taken as it is written.
  for (const declared of asWritten) if (!explained.has(declared.file)) await add(declared);
  for (const path of templates) if (!explained.has(path)) notFollowed.add(`${quoted(path)} cannot be read`);

  const discovered = [...found.values()].filter((target) => !configured.includes(target));
  const wantsFolders =
    !discovered.some(({ controller }) => controller) &&
    notFollowed.size === 0 &&
    (configured.length === 0 || configured.length < entries.length);
  const targets = withConfiguration(
    withNames(wantsFolders ? await folderTargets(snapshot) : discovered),
    entries,
  );
  checkTargets(targets.length);
  return {
    clusters: await catalog.clusters(),
    targets: targets.toSorted((a, b) => compareText(a.name, b.name)),
    notFollowed: [...notFollowed],
  };
}

function checkTargets(amount: number): void {
  checkCount(amount, LIMITS.targets, 'the repository has', 'targets');
}

/** A few at a time, since each ApplicationSet can make thousands. */
function declaredBy<From, To extends Declared>(
  all: From[],
  expand: (one: From) => Promise<To>,
): Promise<To[]> {
  let amount = 0;
  return pLimit(8).map(all, async (one) => {
    checkTargets(amount);
    const declared = await expand(one);
    amount += declared.targets.length;
    return declared;
  });
}

/** Kustomizations of one name in two folders are for two clusters, whatever the folders are called. */
function clusterFinder(written: readonly Written[]): (file: string) => string | null {
  const home = (path: string): string => folderOf(path).replace(/\/?flux-system$/, '');
  const placed = written.filter(
    ({ object }) => object.kind === 'Kustomization' && object.metadata.namespace !== undefined,
  );
  const homes = [...Map.groupBy(placed, ({ object }) => identityOf(object)).values()].map(
    (same) => new Set(same.map(({ file }) => home(file))),
  );
  const clashing = new Set(homes.flatMap((set) => (set.size > 1 ? [...set] : [])));
  return (file) => clusterOf(file) ?? (clashing.has(home(file)) ? posix.basename(home(file)) : null);
}
