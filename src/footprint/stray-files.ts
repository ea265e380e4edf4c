import { CONFIG_PATH, isOwnFile } from '../model/config.ts';
import type { Gap } from '../model/facts.ts';
import { quoted } from '../util/words.ts';

const DEPLOYABLE = /\.(?:ya?ml|json|jsonnet|libsonnet|tpl|cue|tf|tfvars|tofu|hcl)$|(?:^|\/)Kustomization$/i;
const PROSE =
  /\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|(?:^|\/)(?:LICENSE|NOTICE|README|\.gitignore|\.editorconfig)$/i;

export interface StrayFile {
  path: string;
  /** A target in whose folder it lies, and why the files of that target are not known. */
  within?: { target: string; cause: string } | undefined;
}

/**
 * What Proviso cannot say about changed files that no target is made from. Where discovery is
 * incomplete, any file but prose may be deployed by something.
 */
export function strayFileGaps(files: readonly StrayFile[], discoveryIsComplete: boolean): Gap[] {
  return files.flatMap(({ path, within }) => {
    const subject = quoted(path);
    if (path === CONFIG_PATH) return [{ subject, reason: "it changes Proviso's own configuration" }];
    if (isOwnFile(path)) return [{ subject, reason: 'it changes how pull requests are checked' }];
    if (path.startsWith('.github/')) return [];
    if (within && !PROSE.test(path))
      return [
        {
          subject,
          reason: `it may be part of target ${quoted(within.target)}, which cannot be rendered: ${within.cause}`,
        },
      ];
    const mayDeploy = discoveryIsComplete ? DEPLOYABLE.test(path) : !PROSE.test(path);
    return mayDeploy
      ? [{ subject, reason: 'it belongs to no target or workspace, so its effect was not measured' }]
      : [];
  });
}
