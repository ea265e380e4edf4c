import { PLACEHOLDER } from '../../kube/release.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';
import { stringAt } from '../../util/json.ts';

export type Expand = (text: string) => string;

const KNOWN_AT_SYNC = [
  'ARGOCD_APP_REVISION',
  'ARGOCD_APP_REVISION_SHORT',
  'ARGOCD_APP_REVISION_SHORT_8',
  'KUBE_VERSION',
  'KUBE_API_VERSIONS',
];

/** Argo CD's build environment. */
export function buildVariables(
  { source }: FolderRecipe,
  { controller, declaration }: Target,
): Map<string, string> {
  const variables = {
    ...Object.fromEntries(KNOWN_AT_SYNC.map((name) => [name, PLACEHOLDER])),
    ARGOCD_APP_NAME: controller?.name,
    ARGOCD_APP_NAMESPACE: stringAt(declaration?.object, 'spec', 'destination', 'namespace'),
    ARGOCD_APP_PROJECT_NAME: stringAt(declaration?.object, 'spec', 'project'),
    ARGOCD_APP_SOURCE_PATH: stringAt(source, 'path'),
    ARGOCD_APP_SOURCE_REPO_URL: stringAt(source, 'repoURL'),
    ARGOCD_APP_SOURCE_TARGET_REVISION: stringAt(source, 'targetRevision'),
  };
  return new Map(Object.entries(variables).map(([name, value]) => [name, value ?? '']));
}

/** Puts the build environment into a source's settings, as Argo CD does. Any other `$name` becomes empty. */
export function buildEnvironment(recipe: FolderRecipe, target: Target): Expand {
  if (!target.controller) return (text) => text;
  const variables = buildVariables(recipe, target).set('$', '$');
  return (text) =>
    text.replace(
      /\$(?:\{([^}]{0,200})\}|([*#$@!?\d-]|\w+))/g,
      (_, braced?: string, bare?: string) => variables.get(braced ?? bare ?? '') ?? '',
    );
}
