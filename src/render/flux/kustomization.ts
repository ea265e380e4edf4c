import { posix } from 'node:path';
import { cleanPath, isInside } from '../../util/file-paths.ts';
import { type Json, listAt, objectAt, stringAt, valueAt } from '../../util/json.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { type Controller, type Declaration, type Recipe, type Target, targetAt } from '../../model/target.ts';
import type { GitFolder } from '../../model/remote.ts';
import { quoted } from '../../util/words.ts';
import type { Catalog } from '../catalog.ts';

/** Where a path of a Flux source is. */
export interface Location {
  path: string;
  ignore: string;
  within: string[] | null;
  pinnedTo: string | null;
  /** Set for another repository, and for a pinned revision of this one. */
  from?: GitFolder | undefined;
  followsBranch?: boolean;
  problem?: string;
}

/** The target that a Flux Kustomization declares, unless its source is no Git repository. */
export async function targetOfKustomization(
  declaration: Declaration,
  cluster: string | null,
  catalog: Catalog,
): Promise<Target | undefined> {
  const { object } = declaration;
  const spec = objectAt(object, 'spec') ?? {};
  const controller = fluxController(object, 'Kustomization');
  const location = await locate(
    spec.sourceRef,
    cleanPath(stringAt(spec, 'path') ?? ''),
    controller.namespace,
    cluster,
    catalog,
  );
  if (!location) return undefined;
  const { path, ignore, within, pinnedTo, from, problem } = location;
  const recipe: Recipe = problem
    ? { kind: 'unsupported', path, reason: problem }
    : { kind: 'flux', path: from?.url ? null : path, spec, ignore, within, from };
  return {
    ...targetAt(controller.name, path),
    id: `Kustomization ${JSON.stringify([cluster, controller.namespace, controller.name])}`,
    recipes: [recipe],
    namespace: stringAt(spec, 'targetNamespace') ?? null,
    destination: stringAt(spec, 'kubeConfig', 'secretRef', 'name') ?? cluster,
    controller: { ...controller, prune: spec.prune === true, force: spec.force === true, pinnedTo },
    declaration,
  };
}

export function fluxController(object: KubeObject, kind: Controller['kind']): Controller {
  const { namespace, name } = refOf(object);
  const automatic = valueAt(object, 'spec', 'suspend') !== true;
  return {
    kind,
    namespace: namespace ?? 'flux-system',
    name,
    automatic,
    prune: true,
    force: false,
    syncOptions: [],
    ignoreDifferences: [],
    pinnedTo: null,
  };
}

export async function locate(
  reference: Json | undefined,
  path: string,
  ownNamespace: string,
  cluster: string | null,
  catalog: Catalog,
): Promise<Location | undefined> {
  const [kind, name] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
  if (kind === undefined || name === undefined) return undefined;
  const namespace = stringAt(reference, 'namespace') ?? ownNamespace;
  if (kind === 'ExternalArtifact') return inArtifact(name, path, namespace, cluster, catalog);
  const source = (await catalog.find({ kind, namespace, name }, cluster))?.object;
  if (kind !== 'GitRepository' && name === 'flux-system')
    return {
      path: await catalog.pathOfPublished(path),
      ignore: stringAt(source, 'spec', 'ignore') ?? '',
      within: null,
      pinnedTo: null,
    };
  // The source that bootstrapped the cluster is often in no file, and it is this repository.
  if (!source)
    return name === 'flux-system' || (await catalog.isOurs('', path))
      ? { path, ignore: '', within: null, pinnedTo: catalog.pinOf('HEAD') }
      : undefined;
  const isOurs =
    name === 'flux-system' ||
    (kind === 'GitRepository' && (await catalog.isOurs(stringAt(source, 'spec', 'url') ?? '', path)));
  const ignore = stringAt(source, 'spec', 'ignore') ?? '';
  if (kind !== 'GitRepository') return undefined;
  const key =
    ['commit', 'name', 'semver', 'tag'].find((one) => stringAt(source, 'spec', 'ref', one)) ?? 'branch';
  // Without a `ref`, Flux follows `master`, whatever the default branch is.
  const revision = stringAt(source, 'spec', 'ref', key) || 'master';
  const pinnedTo = isOurs ? catalog.pinOf(revision) : null;
  const url = isOurs ? null : (stringAt(source, 'spec', 'url') ?? '');
  // A branch and a tag may have one name, and Flux says which it means.
  const named = { tag: `refs/tags/${revision}`, branch: `refs/heads/${revision}` }[key] ?? revision;
  return {
    path,
    ignore,
    within: null,
    pinnedTo,
    from: isOurs && pinnedTo === null ? undefined : { url, revision: named, path },
    followsBranch: named.startsWith('refs/heads/'),
  };
}

/** An ArtifactGenerator copies folders. While it keeps them side by side as they are, its artifact is a view of the repository. */
async function inArtifact(
  name: string,
  written: string,
  namespace: string,
  cluster: string | null,
  catalog: Catalog,
): Promise<Location | undefined> {
  const artifactIn = (generator: KubeObject): Json | undefined =>
    listAt(generator, 'spec', 'artifacts').find((one) => stringAt(one, 'name') === name);
  const generators = (await catalog.controllers()).objects.filter(
    ({ object }) => object.kind === 'ArtifactGenerator' && artifactIn(object),
  );
  const generator = (generators.find(({ file }) => file.split('/').includes(cluster ?? '')) ?? generators[0])
    ?.object;
  if (!generator) return undefined;
  const copies = listAt(artifactIn(generator), 'copy').map(copyOf);
  // A folder that holds nothing but one copy builds as that copy does.
  const [sole, ...others] = copies.filter(({ to }) => isInside(to, written));
  const isWrapped = sole && others.length === 0 && !copies.some(({ to }) => isInside(written, to));
  const path = isWrapped ? sole.to : written;
  const [own] = copies.filter(({ to }) => isInside(path, to)).toSorted((a, b) => b.to.length - a.to.length);
  const source = listAt(generator, 'spec', 'sources').find(
    (one) => stringAt(one, 'alias') === (own ?? copies[0])?.alias,
  );
  const inRepository = own ? cleanPath(`${own.from}/${path.slice(own.to.length)}`) : path;
  const location = await locate(source, inRepository, namespace, cluster, catalog);
  if (!location) return undefined;
  const keepsPlace = (copy: Copy): boolean =>
    copy.alias === own?.alias &&
    copy.isWholeFolder &&
    cleanPath(`${own.from}/${posix.relative(`/${own.to}`, `/${copy.to}`)}`) === copy.from;
  if (!copies.every(keepsPlace))
    return {
      ...location,
      problem: `artifact ${quoted(name)} rearranges its files, which Proviso does not follow`,
    };
  const top = location.path.slice(0, location.path.length - inRepository.length);
  const ignore = copies.flatMap(({ from, exclude }) =>
    exclude.map((glob) => `/${top}${from}/**/${glob.replace(/^\*\*\//, '')}`),
  );
  return {
    ...location,
    ignore: [location.ignore, ...ignore].join('\n'),
    within: copies.map(({ from }) => cleanPath(top + from)),
  };
}

interface Copy {
  alias: string;
  from: string;
  to: string;
  isWholeFolder: boolean;
  exclude: string[];
}

function copyOf(copy: Json): Copy {
  const [, alias = '', from = '', rest] =
    /^@([^/]+)\/(.*?)(\/?\*\*|\/)?$/.exec(stringAt(copy, 'from') ?? '') ?? [];
  const into = (stringAt(copy, 'to') ?? '').replace(/^@artifact/, '');
  // As with `cp`, a folder without a glob is copied into the destination under its own name.
  const to = cleanPath(rest === '/' ? `${into}/${from.split('/').at(-1)}` : into);
  const exclude = listAt(copy, 'exclude').filter((glob) => typeof glob === 'string');
  return {
    alias,
    from: cleanPath(from),
    to,
    isWholeFolder: rest !== undefined && !from.includes('*') && stringAt(copy, 'strategy') !== 'Merge',
    exclude,
  };
}
