import { attempt, ProvisoError } from '../util/errors.ts';
import { folderOf } from '../util/file-paths.ts';
import { filterAsync } from '../util/filter-async.ts';
import { type Target, targetAt } from '../model/target.ts';
import { kustomizationFiles, listingOf } from './discovery/listings.ts';
import type { Layout } from './layout.ts';

const known = new WeakMap<Layout['snapshot'], Promise<Target[]>>();

/**
 * Kustomizations that are part of no target, and that are made from any of these files. Something that
 * Proviso does not know of may well deploy them.
 */
export async function untargetedKustomizationsUsing(
  layout: Layout,
  paths: Iterable<string>,
): Promise<Target[]> {
  const all = known.get(layout.snapshot) ?? untargetedKustomizationsOf(layout);
  known.set(layout.snapshot, all);
  const wanted = new Set(paths);
  const untargeted = await all;
  const sources = await Promise.all(untargeted.map((one) => layout.source(one)));
  return untargeted.filter((_, index) => sources[index]?.inputs.includeAny(wanted));
}

/** The folders of those among them whose objects a change alters, or may. */
export async function untargetedKustomizationsChanged(
  before: Layout,
  after: Layout,
  paths: readonly string[],
): Promise<string[]> {
  const untargeted = await untargetedKustomizationsUsing(before, paths);
  const differs = async (target: Target): Promise<boolean> => {
    const [old, current] = await Promise.all(
      [before, after].map(async (layout) => attempt(layout.render(await layout.mainUnit(target)))),
    );
    return (
      !old ||
      !current ||
      old instanceof ProvisoError ||
      current instanceof ProvisoError ||
      old.changesTo(current).length > 0
    );
  };
  return (await filterAsync(untargeted, differs)).map(({ name }) => name);
}

async function untargetedKustomizationsOf(layout: Layout): Promise<Target[]> {
  const [files, { clusters, leftOut, notFollowed }, sources] = await Promise.all([
    kustomizationFiles(layout.snapshot),
    layout.discovery(),
    layout.sources(),
  ]);
  const used = new Set(sources.values().flatMap(({ inputs }) => inputs.files.keys()));
  // All that a cluster with a root deploys is known, so an overlay in its name that it does not list is idle.
  const rooted = new Set(
    clusters.flatMap(({ name, root }) =>
      root && notFollowed.length === 0 ? name.split('/').slice(0, 1) : [],
    ),
  );
  const loose = files.filter(
    (path) => !used.has(path) && !leftOut.has(path) && !path.split('/').some((step) => rooted.has(step)),
  );
  const isComponent = async (path: string): Promise<boolean> =>
    (await listingOf(layout.snapshot, path)).isComponent;
  return (await filterAsync(loose, async (path) => !(await isComponent(path)))).map((path) =>
    targetAt(folderOf(path) || '.', folderOf(path)),
  );
}
