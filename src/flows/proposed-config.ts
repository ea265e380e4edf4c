import { posix } from 'node:path';
import type { ClusterEntry, KnownCluster } from '../model/known-cluster.ts';
import { mayBeDeployed } from '../footprint/stray-files.ts';
import { MANIFEST } from '../render/documents.ts';
import type { Layout } from '../render/layout.ts';
import type { Discovery } from '../render/discovery/discover.ts';
import { isForAnotherTool } from '../render/discovery/folder-targets.ts';
import { filterAsync } from '../util/filter-async.ts';
import { folderOf, foldersAround } from '../util/file-paths.ts';
import { distinct } from '../util/words.ts';

/** The `clusters` entries that `init` writes. A context is a guess, so it is left out where there is one cluster. */
export function proposedClusters({ clusters, missingClusters }: Discovery): ClusterEntry[] {
  // A list in the configuration is taken to be complete, so a part of one would hide the clusters that Git lacks.
  if (missingClusters.length > 0) return [];
  const entryOf = ({ name, environment, context, root }: KnownCluster): ClusterEntry => ({
    name,
    ...(environment && { environment }),
    ...((context !== null || clusters.length > 1) && { context: context ?? name }),
    ...(root && {
      root: root.valueFiles.length > 0 ? { path: root.path, valueFiles: root.valueFiles } : root.path,
    }),
  });
  return clusters.map(entryOf);
}

const BUILT = /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$|\.(?:tf|tofu|jsonnet)$/;
/** Something outside the repository may install a chart with these. */
const VALUES = /values[^/]*\.ya?ml$|(?:^|\/)values\//;
/** A file of one name in this many folders follows a convention of the team's. */
const FEWEST_ALIKE = 3;

/**
 * The `ignore` entries that `init` writes, for files that would ask for approval and that no target reads: folders
 * that hold no manifest, chart or values, and files that lie under one name in many charts. `kept` are Terraform's folders.
 */
export async function proposedIgnores(layout: Layout, kept: readonly string[] = []): Promise<string[]> {
  const { snapshot } = layout;
  const [entries, sources, mentions, encrypted, { notFollowed }] = await Promise.all([
    snapshot.walk(''),
    layout.sources(),
    snapshot.filesHolding(['apiVersion']),
    snapshot.filesHolding(['ENC[']),
    layout.discovery(),
  ]);
  const isComplete = notFollowed.length === 0;
  const paths = entries.map(({ path }) => path);
  const all = Array.from(sources.values(), ({ inputs }) => inputs);
  const measured = new Set(all.flatMap(({ files, related }) => [...files.keys(), ...related]));
  const deployed = new Set([
    ...measured,
    ...encrypted.filter((path) => MANIFEST.test(path)),
    ...(await filterAsync(
      mentions.filter((path) => MANIFEST.test(path) && !measured.has(path)),
      async (path) => !(await isForAnotherTool(snapshot, path)),
    )),
    ...paths.filter((path) => BUILT.test(path) || VALUES.test(path)),
    ...kept.map((folder) => `${folder}/main.tf`),
  ]);
  const busy = new Set([...deployed].flatMap(foldersAround));
  const asking = paths.filter((path) => !deployed.has(path) && mayBeDeployed(path, isComplete));
  const inCharts = new Set(all.flatMap(({ idle }) => [...idle.keys()]));
  const folders = asking.flatMap((path) => {
    if (!path.includes('/')) return [path];
    // Below the top, a generator that cannot be followed may read any folder.
    const free = foldersAround(path)
      .slice(1, isComplete ? undefined : 2)
      .find((folder) => !busy.has(folder));
    return free === undefined || inCharts.has(path) ? [] : [`${free}/**`];
  });
  const globOf = (path: string): string => posix.join(folderOf(folderOf(path)), '*', posix.basename(path));
  // A file that a target reads is measured, whatever `ignore` lists.
  const hidden = new Set([...deployed.difference(measured)].map(globOf));
  const alike = Map.groupBy(
    asking.filter((path) => isComplete && inCharts.has(path)),
    globOf,
  );
  return distinct([
    ...folders,
    ...[...alike].flatMap(([glob, { length }]) =>
      length >= FEWEST_ALIKE && !hidden.has(glob) ? [glob] : [],
    ),
  ]);
}
