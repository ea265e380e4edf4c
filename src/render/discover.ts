import { posix } from 'node:path';
import type { Snapshot } from '../git/snapshot.ts';
import type { TargetConfig } from '../model/config.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { matchesAny } from '../model/globs.ts';
import { groupKindOf, type KubeObject } from '../model/object.ts';
import { slugOf } from '../model/proposal.ts';
import { type Target, targetAt } from '../model/target.ts';
import { compareText, distinct } from '../model/words.ts';
import { type DeclaredTarget, targetsOfApplication } from './argocd.ts';
import { objectsIn, readYaml } from './documents.ts';
import { Inputs, isInside } from './inputs.ts';
import { KUSTOMIZATION_NAMES, walkKustomization } from './kustomize-graph.ts';

/** How this repository is known to the controllers that read it. */
export interface Origin {
  urls: readonly string[];
  defaultBranches: readonly string[];
}

export interface Discovery {
  targets: Target[];
  /** False when something deploys from this repository that Proviso could not follow. */
  complete: boolean;
}

const MANIFEST = /\.(?:ya?ml|json)$/;
const NOT_FOLLOWED = new Set([
  'argoproj.io/ApplicationSet',
  'kustomize.toolkit.fluxcd.io/Kustomization',
  'helm.toolkit.fluxcd.io/HelmRelease',
]);

export async function discover(
  snapshot: Snapshot,
  configured: readonly TargetConfig[],
  origin: Origin,
): Promise<Discovery> {
  const { objects, unreadable } = await controllerObjects(snapshot);
  const applications = objects.filter((object) => groupKindOf(object) === 'argoproj.io/Application');
  const declared = applications.flatMap((object) => targetsOfApplication(object, origin.defaultBranches));
  const own = await inThisRepository(declared, snapshot, origin);
  const complete = !unreadable && !objects.some((object) => NOT_FOLLOWED.has(groupKindOf(object)));
  const allHavePaths = configured.length > 0 && configured.every(({ path }) => path !== undefined);
  const found = own.length === 0 && complete && !allHavePaths ? await folderTargets(snapshot) : own;
  const targets = withUniqueNames(withConfiguration(found, configured));
  return { targets: targets.toSorted((a, b) => compareText(a.name, b.name)), complete };
}

async function controllerObjects(
  snapshot: Snapshot,
): Promise<{ objects: KubeObject[]; unreadable: boolean }> {
  const paths = await snapshot.filesHolding(['argoproj.io/v1alpha1', '.toolkit.fluxcd.io/v']);
  const read = async (path: string): Promise<KubeObject[]> => {
    const entry = await snapshot.entry(path);
    return entry?.type === 'file' ? objectsIn((await readYaml(snapshot, entry)).documents, path) : [];
  };
  const results = await Promise.all(
    paths.filter((path) => MANIFEST.test(path)).map((path) => attempt(read(path))),
  );
  return {
    objects: results.flatMap((result) => (result instanceof ProvisoError ? [] : result)),
    unreadable: results.some((result) => result instanceof ProvisoError),
  };
}

/** By URL where one is this repository's. A fork or a mirror has none, so there the paths decide. */
async function inThisRepository(
  declared: DeclaredTarget[],
  snapshot: Snapshot,
  origin: Origin,
): Promise<Target[]> {
  const slugs = new Set(origin.urls.map(slugOf));
  const byUrl = declared.filter(({ repoUrl }) => slugs.has(slugOf(repoUrl)));
  if (byUrl.length > 0) return byUrl.map(({ target }) => target);
  const entries = await Promise.all(declared.map(({ target }) => snapshot.entry(target.path)));
  return declared.filter((_, index) => entries[index]).map(({ target }) => target);
}

/** Without a controller: each chart, each kustomization that no other includes, each folder of manifests. */
async function folderTargets(snapshot: Snapshot): Promise<Target[]> {
  const paths = (await snapshot.walk(''))
    .map(({ path }) => path)
    .filter((path) => !isInside(path, '.github'));
  const foldersWith = (names: string[]): string[] =>
    distinct(paths.filter((path) => names.includes(posix.basename(path))).map(folderOf));
  const charts = foldersWith(['Chart.yaml']);
  const outsideCharts = (folder: string): boolean => !charts.some((chart) => isInside(folder, chart));
  const kustomizations = foldersWith(KUSTOMIZATION_NAMES).filter(outsideCharts);
  const included = new Set<string>();
  const used = new Set<string>();
  await Promise.all(
    kustomizations.map(async (folder) => {
      const inputs = new Inputs(snapshot);
      const graph = await walkKustomization(folder, inputs);
      for (const entry of graph.kustomizations.slice(1)) included.add(folderOf(entry.path));
      for (const path of inputs.files.keys()) used.add(folderOf(path));
      if (graph.isComponent) included.add(folder);
    }),
  );
  const manifests = (await snapshot.filesHolding(['apiVersion'])).filter(
    (path) => MANIFEST.test(path) && !isInside(path, '.github') && !used.has(folderOf(path)),
  );
  const roots = [
    ...charts.filter((chart) => !charts.some((outer) => outer !== chart && isInside(chart, outer))),
    ...kustomizations.filter((folder) => !included.has(folder)),
    ...manifests.map(folderOf).filter(outsideCharts),
  ];
  return distinct(roots).map((path) => targetAt(path || '.', path));
}

function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

/** An entry with a path is a target, in place of one found there. One without adds to those that its name matches. */
function withConfiguration(found: Target[], configured: readonly TargetConfig[]): Target[] {
  const replaced = new Set<Target>();
  const explicit = configured.flatMap((entry) => {
    if (entry.path === undefined) return [];
    const here = found.filter(({ path }) => path === entry.path);
    const same = here.find(({ name }) => name === entry.name) ?? (here.length === 1 ? here[0] : undefined);
    if (same) replaced.add(same);
    return [adjusted({ ...(same ?? targetAt(entry.name, entry.path)), name: entry.name }, entry)];
  });
  const additions = configured.filter(({ path }) => path === undefined);
  return [...explicit, ...found.filter((target) => !replaced.has(target))].map((target) =>
    additions.filter(({ name }) => matchesAny([name], target.name)).reduce(adjusted, target),
  );
}

function adjusted(target: Target, entry: TargetConfig): Target {
  return {
    ...target,
    namespace: entry.namespace ?? target.namespace,
    environment: entry.environment ?? target.environment,
    context: entry.context ?? target.context,
    directory: { ...target.directory, recurse: entry.recurse ?? target.directory.recurse },
  };
}

/** Two clusters may each have an Application of the same name. */
function withUniqueNames(targets: Target[]): Target[] {
  const taken = new Map<string, number>();
  const clashes = Map.groupBy(targets, ({ name }) => name);
  return targets.map((target) => {
    if (clashes.get(target.name)?.length === 1) return target;
    const name = `${target.name}@${target.path}`;
    const uses = (taken.get(name) ?? 0) + 1;
    taken.set(name, uses);
    return { ...target, name: uses === 1 ? name : `${name}#${uses}` };
  });
}
