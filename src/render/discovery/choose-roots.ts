import { posix } from 'node:path';
import { identityOf } from '../../kube/object.ts';
import type { KnownCluster } from '../../model/known-cluster.ts';
import { pathsOf, type Target } from '../../model/target.ts';
import { stringAt } from '../../util/json.ts';
import { clustersOfRoots } from './clusters.ts';
import { controlledTargetFor } from './configured.ts';
import { type Explorer, type Tree, TreeBuilder } from './explore.ts';
import type { Listings } from './listings.ts';
import type { Candidate, Declaring } from './roots.ts';

/** A candidate's targets in one cluster, and what they are made from. */
export interface Explored extends Tree {
  candidate: Candidate;
  cluster: KnownCluster | null;
  files: Set<string>;
  /** The files that its releases take values from, and the charts of those that a controller declares. */
  valueFiles: Set<string>;
  charts: Set<string>;
}

export interface Roots {
  roots: Explored[];
  /** What would be a root, had its parent's kustomization not left it out. */
  leftOut: Explored[];
}

/** Tells the candidates that were installed by hand from those that another renders, and follows each in its cluster. */
export async function chooseRoots(
  all: Candidate[],
  explorer: Explorer,
  declaring: Declaring,
  listings: Listings,
): Promise<Roots> {
  const builder = new TreeBuilder(explorer, declaring, await explorer.catalog.clusters());
  const withFiles = async (
    candidate: Candidate,
    cluster: KnownCluster | null,
    tree: Tree,
  ): Promise<Explored> => {
    const sources = await Promise.all(tree.targets.map((target) => explorer.sourceOf(target)));
    const owners = sources.flatMap(({ releases }) =>
      releases.flatMap(({ layers }) => layers.map(({ valueSource }) => valueSource?.owner)),
    );
    return {
      ...tree,
      candidate,
      cluster,
      files: new Set(sources.values().flatMap(({ inputs }) => inputs.files.keys())),
      valueFiles: new Set(owners.flatMap((owner) => (owner && 'file' in owner ? [owner.file.path] : []))),
      charts: new Set(
        tree.targets.flatMap((target) => (target.controller || candidate.entry ? pathsOf(target) : [])),
      ),
    };
  };
  const topIn = async (candidate: Candidate, cluster: KnownCluster | null): Promise<Explored> =>
    withFiles(candidate, cluster, await builder.top(candidate, cluster));
  const declaredBy = ({ candidate, files }: Explored): string[] =>
    [
      ...candidate.declarations.map(({ object }) => object),
      ...[...files].flatMap((file) => declaring.written.get(file) ?? []).map(({ object }) => object),
    ]
      .map(
        (object) =>
          `${identityOf(object)} ${stringAt(object, 'spec', 'destination', 'server') ?? stringAt(object, 'spec', 'destination', 'name')}`,
      )
      .concat(candidate.entry ? [...files].filter((file) => declaring.templates.has(file)) : []);
  const clustersOf = (some: Explored[]): Map<Candidate, KnownCluster | null> =>
    clustersOfRoots(new Map(some.map((top) => [top.candidate, declaredBy(top)])), explorer.config.clusters);

  // What each is made from is known without rendering, and spares most candidates from being followed.
  const alone = await Promise.all(
    all.map((one) =>
      topIn(one, clustersOfRoots(new Map([[one, []]]), explorer.config.clusters).get(one) ?? null),
    ),
  );
  const declaredTargets = alone.flatMap(({ targets }) => targets);
  const tops = alone.filter(
    ({ candidate: { entry }, ...top }) =>
      !entry ||
      (top.files.values().some((file) => declaring.written.has(file) || declaring.templates.has(file)) &&
        !controlledTargetFor(entry, declaredTargets)),
  );
  const topOf = new Map(tops.map((top) => [top.candidate, top]));
  const follow = async (top: Explored, cluster: KnownCluster | null): Promise<Explored> => {
    const own =
      cluster?.name === top.cluster?.name && !cluster ? top : await builder.top(top.candidate, cluster);
    return withFiles(top.candidate, cluster, await builder.tree(top.candidate, own));
  };

  const followed: Explored[] = [];
  for (let pending = tops; pending.length > 0;) {
    const unclaimed = withoutClaimed(pending, pending);
    // A chart with no values for any environment is the weakest guess, so it waits for all the others.
    const strong = unclaimed.filter(({ candidate }) => candidate.kind !== 'chart');
    const next = new Set(strong.length > 0 ? strong : unclaimed);
    const clusters = clustersOf([
      ...followed.flatMap(({ candidate }) => topOf.get(candidate) ?? []),
      ...next,
    ]);
    followed.push(
      ...(await Promise.all([...next].map((top) => follow(top, clusters.get(top.candidate) ?? null)))),
    );
    pending = withoutClaimed(
      pending.filter((top) => !next.has(top)),
      followed,
    );
  }

  const deployed = new Set(followed.values().flatMap(({ files }) => files));
  const isLeftOut = ({ candidate: { kind, file, cluster }, files }: Explored): boolean =>
    cluster === undefined &&
    (kind === 'declared' || kind === 'folder') &&
    // An Application often lies beside the kustomization that it deploys.
    ((listings.isCommentedOut(file) && !listings.isListed(file)) ||
      ((!files.has(file) || kind === 'folder') &&
        listings.around(file).some((parent) => deployed.has(parent) && !files.has(parent))));
  const listed = followed.filter((one) => !isLeftOut(one));
  const chosen = withoutClaimed(listed, listed);
  const clusters = clustersOf(chosen.flatMap(({ candidate }) => topOf.get(candidate) ?? []));
  const roots = chosen.map(async (root) => {
    const cluster = clusters.get(root.candidate) ?? null;
    return JSON.stringify(cluster) === JSON.stringify(root.cluster) ? root : follow(root, cluster);
  });
  return { roots: await Promise.all(roots), leftOut: followed.filter(isLeftOut) };
}

/** Those that none of `others` renders. Of two that render each other, the first stays. */
function withoutClaimed(some: Explored[], others: Explored[]): Explored[] {
  const holders = new Map<string, Explored[]>();
  for (const other of others)
    for (const key of [
      ...other.files,
      ...other.targets.flatMap((target) => [controllerKey(target), ...pathsOf(target)]),
    ]) {
      const known = holders.get(key);
      if (!known) holders.set(key, [other]);
      else if (known.at(-1) !== other) known.push(other);
    }
  const claimed = new Set<Explored>();
  for (const one of some.toReversed()) {
    const { kind, file, home } = one.candidate;
    const keys =
      kind === 'live'
        ? one.targets.slice(0, 1).map(controllerKey)
        : [file, ...(kind === 'environment' ? [posix.join(home, 'Chart.yaml')] : [])];
    const rivals = keys.flatMap((key) => holders.get(key) ?? []);
    if (
      rivals.some((other) => other.candidate !== one.candidate && !claimed.has(other) && claims(other, one))
    )
      claimed.add(one);
  }
  return some.filter((one) => !claimed.has(one));
}

/** Whether a tree that is made from a candidate's file takes the candidate's place. */
function claims(other: Explored, { candidate }: Explored): boolean {
  const { kind, entry, file, home } = candidate;
  if (kind === 'configured')
    return entry !== undefined && controlledTargetFor(entry, other.targets) !== undefined;
  if (kind !== 'environment') return true;
  // A chart that is installed once from outside says nothing about its other environments.
  const speaksForChart =
    other.candidate.entry !== undefined ||
    (other.candidate.home !== home && !['chart', 'live'].includes(other.candidate.kind));
  return other.valueFiles.has(file) || (speaksForChart && other.charts.has(home));
}

function controllerKey({ controller, cluster }: Pick<Target, 'controller' | 'cluster'>): string {
  return JSON.stringify([
    controller?.kind,
    controller?.namespace,
    controller?.name,
    controller && cluster?.context,
  ]);
}
