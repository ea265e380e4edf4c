import { posix } from 'node:path';
import type { KubeObject } from '../../kube/object.ts';
import type { Config, TargetConfig } from '../../model/config.ts';
import type { KnownCluster, Root } from '../../model/known-cluster.ts';
import { type Declaration, type Target, targetAt } from '../../model/target.ts';
import { cleanPath, folderOf, isInside } from '../../util/file-paths.ts';
import { stringAt } from '../../util/json.ts';
import { distinct } from '../../util/words.ts';
import type { Written } from '../catalog.ts';
import type { SourceContext } from '../source.ts';
import { configuredTarget } from './configured.ts';
import { declaresTargets } from './declarations.ts';
import { syncOfFluxInstance } from './flux-instance.ts';
import type { Listings } from './listings.ts';
import { chartAround, declaringTemplates, environmentsOfChart } from './root-charts.ts';

/** A declaration that a cluster holds and Git does not show. */
export interface LiveDeclaration {
  object: KubeObject;
  /** Null for the one cluster of a repository that names none. */
  cluster: KnownCluster | null;
  context: string | null;
  /** The GitRepository that it names. */
  source: KubeObject | undefined;
}

/** Something that may have been installed by hand. It is a root unless another root turns out to render it. */
export interface Candidate {
  kind: 'configured' | 'live' | 'declared' | 'folder' | 'environment' | 'chart';
  /** The file that whatever renders it would be made from. */
  file: string;
  /** The folder that says which cluster it is in. */
  home: string;
  /** Either declarations as they are written, or a folder that no controller names. */
  declarations: Declaration[];
  folder?: Target;
  /** Set where its cluster's name is given, and not worked out from its home. */
  cluster?: string | null;
  entry?: TargetConfig;
  /** Where it was read from a cluster. */
  live?: LiveDeclaration;
}

/** The files that hold declarations. */
export interface Declaring {
  /** Without patches, which only look like declarations. */
  written: ReadonlyMap<string, Written[]>;
  /** Each template, with the chart that it is in. */
  templates: ReadonlyMap<string, string | undefined>;
}

/** Folders of things to read, to test with or to keep. `test` alone is as often an environment. */
const SAMPLES =
  /^(?:tests|docs?)\/|(?:^|\/)(?:testdata|fixtures|examples|samples|[._]?archived?|[._]?deprecated)\//;

export function isSample(path: string): boolean {
  return SAMPLES.test(path);
}

export async function declaringFiles({ snapshot, catalog }: SourceContext): Promise<Declaring> {
  const { objects, unreadable } = await catalog.controllers();
  const written = Map.groupBy(
    objects.filter(({ object }) => declaresTargets(object)),
    ({ file }) => file,
  );
  const templates = new Map<string, string | undefined>();
  for (const file of [...written.keys(), ...(await declaringTemplates(snapshot, unreadable))]) {
    const chart = await chartAround(snapshot, file);
    if (chart === undefined && written.has(file)) continue;
    templates.set(file, chart);
    written.delete(file);
  }
  return { written, templates };
}

/** The roots that the configuration names, and the configured targets that may render declarations. */
export function configuredCandidates(
  { clusters, targets }: Config,
  declaring: Declaring,
  listings: Listings,
): Candidate[] {
  const at = (folder: Target, path: string): Candidate => ({
    kind: 'configured',
    file: path,
    home: path,
    declarations: [],
    folder: appliesFlux(path, declaring, listings) ? builtAsFlux(folder, path) : folder,
  });
  return [
    ...clusters.flatMap(({ name, root }) =>
      root ? [{ ...at(targetOfRoot(root), root.path), cluster: name }] : [],
    ),
    ...targets.flatMap((entry) =>
      entry.path === undefined ? [] : [{ ...at(configuredTarget(entry, entry.path), entry.path), entry }],
    ),
  ];
}

export function liveCandidate(live: LiveDeclaration): Candidate {
  const { object, source, cluster } = live;
  const valueSource = { owner: { unit: { target: 'live' }, object }, path: [] };
  const declarations = [{ object, valueSource, variables: [], files: [], source }];
  return { kind: 'live', file: '', home: '', declarations, cluster: cluster?.name ?? null, live };
}

/** What nothing in Git lists: declarations, the kustomizations that hold them, and the charts that make them. */
export async function candidatesInGit(
  around: SourceContext,
  declaring: Declaring,
  listings: Listings,
): Promise<Candidate[]> {
  const declared: Candidate[] = [];
  const clusterFolders = new Set<string>();
  for (const [file, written] of declaring.written) {
    const ownPath = written
      .map(({ object }) => fluxPathOf(object))
      .find((path) => path !== undefined && isInside(file, path));
    if (listings.isListed(file) && !isBootstrapped(file, ownPath, listings)) continue;
    declared.push({
      kind: 'declared',
      file,
      home: ownPath || homeOf(file),
      declarations: written.map(declarationOf),
    });
    const isInClusterFolder =
      /(?:^|\/)clusters\/[^/]+$/.test(folderOf(file)) && listings.around(file).length === 0;
    if (isInClusterFolder && written.some(({ object }) => object.kind === 'Kustomization'))
      clusterFolders.add(folderOf(file));
  }
  const instances = (await around.catalog.controllers()).objects.flatMap((written): Candidate[] => {
    const object = syncOfFluxInstance(written.object);
    const home = object && fluxPathOf(object);
    if (!object || home === undefined) return [];
    const declarations = [{ ...declarationOf({ ...written, object }), files: [] }];
    return [{ kind: 'declared', file: home, home, declarations }];
  });
  const folders = [...listings.outermost(declaring.written.keys()), ...clusterFolders].map(
    (file): Candidate => {
      const path = clusterFolders.has(file) ? file : folderOf(file);
      // Flux's own Kustomization has this name, whatever installed it.
      const folder = targetAt(clusterFolders.has(file) ? 'flux-system' : path || '.', path);
      const isFlux = appliesFlux(path, declaring, listings);
      return {
        kind: 'folder',
        file,
        home: homeOf(`${path}/`),
        declarations: [],
        folder: isFlux ? builtAsFlux(folder, path) : folder,
      };
    },
  );
  const synced = [...declared, ...instances].flatMap(({ declarations }) =>
    declarations.flatMap(({ object }) => fluxPathOf(object) ?? []),
  );
  const charts = distinct(declaring.templates.values().filter((chart) => chart !== undefined));
  const all = [
    ...declared,
    ...instances.filter(({ home }, index) => instances.findIndex((other) => other.home === home) === index),
    ...folders.filter(({ file }) => !synced.includes(file)),
    ...(await Promise.all(charts.map((chart) => chartCandidates(around, chart)))).flat(),
  ];
  const real = all.filter(({ file }) => !isSample(file));
  return real.length > 0 ? real : all;
}

/**
 * The Kustomization that `flux bootstrap` writes is a root, although its own folder lists it. One that was moved into
 * a base is not: each cluster that includes it gives it a path.
 */
function isBootstrapped(file: string, ownPath: string | undefined, listings: Listings): boolean {
  if (ownPath === undefined || !/flux-system|gotk-sync/.test(file)) return false;
  const isOwn = (outer: string): boolean => [ownPath, folderOf(file)].includes(folderOf(outer));
  return ownPath === homeOf(file) || listings.outermost([file]).every(isOwn);
}

async function chartCandidates({ snapshot }: SourceContext, path: string): Promise<Candidate[]> {
  const inferred = (folder: Target): Target => ({ ...folder, evidence: 'inferred' });
  const environments = await environmentsOfChart(snapshot, path);
  if (environments.length === 0)
    return [
      {
        kind: 'chart',
        file: posix.join(path, 'Chart.yaml'),
        home: path,
        declarations: [],
        folder: inferred(targetAt(path || '.', path)),
      },
    ];
  return environments.map(({ environment, valueFiles }) => ({
    kind: 'environment',
    file: posix.join(path, valueFiles.at(-1) ?? ''),
    home: path,
    declarations: [],
    folder: inferred(targetOfRoot({ path, valueFiles })),
    cluster: environment,
  }));
}

function targetOfRoot({ path, valueFiles, releaseName, namespace }: Root): Target {
  const isChart = valueFiles.length > 0 || releaseName !== undefined;
  const helm = { releaseName: releaseName ?? (posix.basename(path) || 'root'), valueFiles };
  // Argo CD reads the Applications in its own namespace.
  const entry = {
    name: path || '.',
    namespace: namespace ?? (isChart ? 'argocd' : undefined),
    ...(isChart && { helm }),
  };
  return configuredTarget(entry, path);
}

function appliesFlux(path: string, { written }: Declaring, listings: Listings): boolean {
  const files = listings.within(path) ?? [...written.keys()].filter((file) => isInside(file, path));
  return files.some((file) => written.get(file)?.some(({ object }) => object.kind === 'Kustomization'));
}

/** Flux lets a kustomization read files outside its folder, and makes one for a folder that has none. */
function builtAsFlux(folder: Target, path: string): Target {
  return { ...folder, recipes: [{ kind: 'flux', path, spec: {}, ignore: '', within: null }] };
}

export function declarationOf({ object, valueSource, file }: Written): Declaration {
  return { object, valueSource, variables: [], files: [file] };
}

function fluxPathOf(object: KubeObject): string | undefined {
  return object.kind === 'Kustomization' ? cleanPath(stringAt(object, 'spec', 'path') ?? '') : undefined;
}

function homeOf(file: string): string {
  return folderOf(file).replace(/\/?flux-system$/, '');
}
