import { posix } from 'node:path';
import type { Snapshot } from '../../git/snapshot.ts';
import { folderOf, isInside } from '../../util/file-paths.ts';
import { filterAsync } from '../../util/filter-async.ts';
import { type Target, targetAt } from '../../model/target.ts';
import { distinct } from '../../util/words.ts';
import { MANIFEST } from '../documents.ts';
import { Inputs } from '../inputs.ts';
import { KUSTOMIZATION_NAMES, walkKustomization } from '../kustomize/graph.ts';

const API_VERSION = String.raw`^\W{0,3}apiVersion["']?: *["']?`;
const TOOLS = String.raw`skaffold/|kind\.x-k8s|kpt\.dev|backstage\.io|k3d\.io`;
const TOOLS_OBJECT = new RegExp(`${API_VERSION}(?:${TOOLS})`, 'm');
const CLUSTERS_OBJECT = new RegExp(String.raw`${API_VERSION}(?!${TOOLS}|kustomize\.config)[a-z]|^\W?\{`, 'm');

/** Each chart and each kustomization that no kustomization includes, and each folder of manifests, named by its path. */
export async function folderTargets(snapshot: Snapshot, withManifests: boolean): Promise<Target[]> {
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
      for (const { chart } of graph.layers.flatMap((layer) =>
        layer.charts.flatMap(({ releases }) => releases),
      ))
        if (chart.kind === 'local') included.add(chart.path);
      if (graph.isComponent) included.add(folder);
    }),
  );
  const mentions = (withManifests ? await snapshot.filesHolding(['apiVersion']) : []).filter(
    (path) =>
      MANIFEST.test(path) && !isInside(path, '.github') && !used.has(folderOf(path)) && outsideCharts(path),
  );
  const manifests = await filterAsync(mentions, (path) => holdsObject(snapshot, path));
  const libraries = await Promise.all(
    charts.map((chart) => matches(snapshot, posix.join(chart, 'Chart.yaml'), /^type: *["']?library/m)),
  );
  const roots = [
    ...charts.filter(
      (chart, index) =>
        !libraries[index] &&
        !included.has(chart) &&
        !charts.some((outer) => outer !== chart && isInside(chart, outer)),
    ),
    ...kustomizations.filter((folder) => !included.has(folder)),
    ...manifests.map(folderOf),
  ];
  return distinct(roots).map((path) => targetAt(path || '.', path));
}

/**
 * A folder once for each Application that has a file of overrides there. Argo CD Image Updater writes each release
 * into such a file, also where the Application itself is not in Git.
 */
export async function perApplication(folder: Target, snapshot: Snapshot): Promise<Target[]> {
  const [recipe] = folder.recipes;
  if (recipe?.kind !== 'folder' || recipe.path === null) return [folder];
  const names = (await snapshot.list(recipe.path)).flatMap(
    ({ path }) => /^\.argocd-source-(.+)\.yaml$/.exec(posix.basename(path))?.[1] ?? [],
  );
  if (names.length === 0) return [folder];
  return names.map((application) => ({
    ...folder,
    id: `${folder.id} as ${application}`,
    name: names.length > 1 ? `${folder.name}/${application}` : folder.name,
    recipes: [{ ...recipe, application }],
  }));
}

/** Whether a file has the API versions of tools alone, and so only looks like a manifest. */
export async function isForAnotherTool(snapshot: Snapshot, path: string): Promise<boolean> {
  return (await matches(snapshot, path, TOOLS_OBJECT)) && !(await holdsObject(snapshot, path));
}

function holdsObject(snapshot: Snapshot, path: string): Promise<boolean> {
  return matches(snapshot, path, path.endsWith('.json') ? /"apiVersion"\s*:/ : CLUSTERS_OBJECT);
}

async function matches(snapshot: Snapshot, path: string, pattern: RegExp): Promise<boolean> {
  const entry = await snapshot.entry(path);
  // A file that cannot be read stays in, so that rendering names the cause.
  return (
    entry !== undefined &&
    pattern.test(await snapshot.text(entry).catch(() => 'apiVersion: v1\n"apiVersion":'))
  );
}
