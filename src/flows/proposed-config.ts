import type { ClusterEntry, KnownCluster } from '../model/known-cluster.ts';
import { mayBeDeployed } from '../footprint/stray-files.ts';
import { MANIFEST } from '../render/documents.ts';
import type { Layout } from '../render/layout.ts';
import type { Discovery } from '../render/discovery/discover.ts';

/** The `clusters` entries that `init` writes. A context is a guess, so it is left out where there is one cluster. */
export function proposedClusters({ clusters }: Discovery): ClusterEntry[] {
  const entryOf = ({ name, environment, context, root }: KnownCluster): ClusterEntry => ({
    name,
    ...(environment && { environment }),
    ...((context !== null || clusters.length > 1) && { context: context ?? name }),
    ...(root && {
      root: root.valueFiles.length > 0 ? { path: root.path, valueFiles: root.valueFiles } : root.path,
    }),
  });
  return clusters.map(entryOf);
}

/**
 * The `ignore` entries that `init` writes: the outermost folders and files that would ask for approval, but hold
 * no Kubernetes manifest, no chart and nothing that a target is made from. `kept` are Terraform's folders.
 */
export async function proposedIgnores(layout: Layout, kept: readonly string[] = []): Promise<string[]> {
  const { snapshot } = layout;
  const [entries, sources, mentions, { notFollowed }] = await Promise.all([
    snapshot.walk(''),
    layout.sources(),
    snapshot.filesHolding(['apiVersion']),
    layout.discovery(),
  ]);
  const paths = entries.map(({ path }) => path);
  const deployed = [
    ...sources
      .values()
      .flatMap(({ inputs }) => [...inputs.files.keys(), ...inputs.related, ...inputs.idle.keys()]),
    ...mentions.filter((path) => MANIFEST.test(path)),
    ...paths.filter((path) =>
      /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$|\.(?:tf|tofu|jsonnet)$/.test(path),
    ),
    ...kept.map((folder) => `${folder}/main.tf`),
  ];
  const busy = new Set(deployed.flatMap(prefixesOf));
  const outermost = (path: string): string[] => {
    const [top = path] = prefixesOf(path);
    // A file or a folder among manifests may be read by something that Proviso does not follow.
    if (busy.has(top)) return [];
    return [top === path ? path : `${top}/**`];
  };
  return [
    ...new Set(paths.filter((path) => mayBeDeployed(path, notFollowed.length === 0)).flatMap(outermost)),
  ];
}

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
function prefixesOf(path: string): string[] {
  return path.split('/').map((_, depth, steps) => steps.slice(0, depth + 1).join('/'));
}
