import { stringAt } from '../../util/json.ts';
import { PLACEHOLDER } from '../../kube/release.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';

export type Expand = (text: string) => string;

const KNOWN_AT_SYNC = /^(?:ARGOCD_APP_REVISION(?:_SHORT(?:_8)?)?|KUBE_VERSION|KUBE_API_VERSIONS)$/;

/** Argo CD's build environment, which it puts into a source's settings. Any other `$name` becomes empty. */
export function buildEnvironment({ source }: FolderRecipe, target: Target): Expand {
  if (!target.controller) return (text) => text;
  const variables = new Map([
    ['$', '$'],
    ['ARGOCD_APP_NAME', target.controller.name],
    ['ARGOCD_APP_NAMESPACE', stringAt(target.declaration?.object, 'spec', 'destination', 'namespace')],
    ['ARGOCD_APP_PROJECT_NAME', stringAt(target.declaration?.object, 'spec', 'project')],
    ['ARGOCD_APP_SOURCE_PATH', stringAt(source, 'path')],
    ['ARGOCD_APP_SOURCE_REPO_URL', stringAt(source, 'repoURL')],
    ['ARGOCD_APP_SOURCE_TARGET_REVISION', stringAt(source, 'targetRevision')],
  ]);
  return (text) =>
    text.replace(/\$(?:\{([^}]{0,200})\}|([*#$@!?\d-]|\w+))/g, (_, braced?: string, bare?: string) => {
      const name = braced ?? bare ?? '';
      return KNOWN_AT_SYNC.test(name) ? PLACEHOLDER : (variables.get(name) ?? '');
    });
}
