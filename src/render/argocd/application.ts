import { cleanPath } from '../../util/file-paths.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../util/json.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import {
  type Controller,
  type Declaration,
  type FolderRecipe,
  type Target,
  targetAt,
} from '../../model/target.ts';
import type { Catalog } from '../catalog.ts';

/** The target that an Argo CD Application declares, unless it names nothing to render. */
export async function targetOfApplication(
  declaration: Declaration,
  catalog: Catalog,
): Promise<Target | undefined> {
  const application = declaration.object;
  const several = listAt(application, 'spec', 'sources').filter(isObject);
  const written = several.length > 0 ? several : [objectAt(application, 'spec', 'source') ?? {}];
  const sources = await Promise.all(
    written.map(async (source, index) => {
      const path = stringAt(source, 'path');
      const isOurs =
        !isPackaged(source) &&
        (await catalog.isOurs(stringAt(source, 'repoURL') ?? '', cleanPath(path ?? '')));
      const revision = stringAt(source, 'targetRevision') || 'HEAD';
      const isHere = isPackaged(source) || (isOurs && catalog.pinOf(revision) === null);
      return {
        source,
        path,
        from: isHere ? undefined : { url: isOurs ? null : (stringAt(source, 'repoURL') ?? ''), revision },
        isOurs,
        at: several.length > 0 ? ['spec', 'sources', index] : ['spec', 'source'],
      };
    }),
  );
  const refs = sources.flatMap(({ source, isOurs }) => (isOurs ? (stringAt(source, 'ref') ?? []) : []));
  const refsFrom = Object.fromEntries(
    sources.flatMap(({ source, from }) =>
      from && typeof source.ref === 'string' ? [[source.ref, from]] : [],
    ),
  );
  const recipes = sources.flatMap(({ source, path, isOurs, from, at }): FolderRecipe[] => {
    const recipe = { kind: 'folder', source, at, refs, refsFrom } as const;
    if (isPackaged(source)) return [{ ...recipe, path: null }];
    if (path === undefined) return [];
    return [
      { ...recipe, path: isOurs ? cleanPath(path) : null, from: from && { ...from, path: cleanPath(path) } },
    ];
  });
  if (recipes.length === 0) return undefined;
  const destination = destinationOf(valueAt(application, 'spec', 'destination'));
  const { name } = refOf(application);
  const followed = sources.find(({ isOurs }) => isOurs)?.source;
  return {
    ...targetAt(name, ''),
    id: `Application ${JSON.stringify([name, destination, recipes[0]?.path])}`,
    recipes,
    namespace: stringAt(application, 'spec', 'destination', 'namespace') || null,
    destination,
    controller: await controllerOf(application, followed, catalog),
    declaration,
  };
}

function isPackaged(source: JsonObject): boolean {
  return Boolean(source.chart) || (stringAt(source, 'repoURL') ?? '').startsWith('oci://');
}

function destinationOf(destination: Json | undefined): string {
  const named = stringAt(destination, 'server') || stringAt(destination, 'name') || 'in-cluster';
  return named.startsWith('https://kubernetes.default.svc') ? 'in-cluster' : named;
}

async function controllerOf(
  application: KubeObject,
  source: JsonObject | undefined,
  catalog: Catalog,
): Promise<Controller> {
  const automated = objectAt(application, 'spec', 'syncPolicy', 'automated');
  const automatic = automated !== undefined && automated.enabled !== false;
  const { namespace, name } = refOf(application);
  return {
    kind: 'Application',
    namespace: namespace ?? 'argocd',
    name,
    automatic,
    // Whoever syncs by hand may choose to prune.
    prune: !automatic || automated.prune === true,
    force: false,
    syncOptions: stringsAt(application, 'spec', 'syncPolicy', 'syncOptions'),
    ignoreDifferences: listAt(application, 'spec', 'ignoreDifferences').filter(isObject),
    readsFrom: await catalog.otherRepository(stringAt(source, 'repoURL')),
    pinnedTo: catalog.pinOf(stringAt(source, 'targetRevision')),
  };
}
