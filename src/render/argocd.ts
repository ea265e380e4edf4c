import { cleanPath } from '../model/config.ts';
import { isObject, type Json, listAt, objectAt, stringAt, stringsAt, valueAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import { type Controller, type Target, targetAt } from '../model/target.ts';
import { quoted } from '../model/words.ts';

export interface DeclaredTarget {
  target: Target;
  repoUrl: string;
}

/** The targets that one Argo CD Application declares, in whichever repository. */
export function targetsOfApplication(
  application: KubeObject,
  defaultBranches: readonly string[],
): DeclaredTarget[] {
  const spec = objectAt(application, 'spec');
  const several = listAt(spec, 'sources');
  const sources = several.length > 0 ? several : [valueAt(spec, 'source') ?? null];
  const { name } = refOf(application);
  return sources.flatMap((source) => {
    const path = stringAt(source, 'path');
    if (path === undefined) return [];
    const target: Target = {
      ...targetAt(name, cleanPath(path)),
      namespace: stringAt(spec, 'destination', 'namespace') || null,
      destination: destinationOf(valueAt(spec, 'destination')),
      directory: {
        recurse: valueAt(source, 'directory', 'recurse') === true,
        include: stringAt(source, 'directory', 'include') ?? null,
        exclude: stringAt(source, 'directory', 'exclude') ?? null,
      },
      controller: controllerOf(application, source, defaultBranches),
      unsupported: sources.length > 1 ? 'its Application has several sources' : unsupportedIn(source),
    };
    return [{ target, repoUrl: stringAt(source, 'repoURL') ?? '' }];
  });
}

function destinationOf(destination: Json | undefined): string {
  const named = stringAt(destination, 'server') ?? stringAt(destination, 'name') ?? 'in-cluster';
  return named.startsWith('https://kubernetes.default.svc') ? 'in-cluster' : named;
}

function controllerOf(application: KubeObject, source: Json, defaultBranches: readonly string[]): Controller {
  const automated = objectAt(application, 'spec', 'syncPolicy', 'automated');
  const revision = stringAt(source, 'targetRevision')?.replace(/^refs\/heads\//, '') || 'HEAD';
  return {
    kind: 'Argo CD',
    name: refOf(application).name,
    automatic: automated !== undefined && automated.enabled !== false,
    prune: automated?.prune === true,
    syncOptions: stringsAt(application, 'spec', 'syncPolicy', 'syncOptions'),
    ignoreDifferences: listAt(application, 'spec', 'ignoreDifferences').filter(isObject),
    pinnedTo: ['HEAD', ...defaultBranches].includes(revision) ? null : revision,
  };
}

function unsupportedIn(source: Json): string | null {
  const overriding = ['helm', 'kustomize'].find((key) => Object.keys(objectAt(source, key) ?? {}).length > 0);
  const key = objectAt(source, 'plugin') ? 'plugin' : overriding;
  return key ? `its Application sets ${quoted(`source.${key}`)}` : null;
}
