import type { JsonObject } from './json.ts';

/** The Argo CD Application that applies a target. */
export interface Controller {
  kind: 'Argo CD';
  name: string;
  automatic: boolean;
  prune: boolean;
  syncOptions: string[];
  ignoreDifferences: JsonObject[];
  /** The branch, tag or commit that it follows, where that is not the default branch. */
  pinnedTo: string | null;
}

/** One thing that is rendered and applied as a whole. */
export interface Target {
  name: string;
  /** From the repository's root, which is the empty path. */
  path: string;
  /** For objects that name none. */
  namespace: string | null;
  environment: string | null;
  /** The kubeconfig context that reaches its cluster. */
  context: string | null;
  /** The cluster as the controller names it. */
  destination: string | null;
  /** Which files of a plain folder count. */
  directory: { recurse: boolean; include: string | null; exclude: string | null };
  controller: Controller | null;
  /** Why Proviso cannot render what the controller would. */
  unsupported: string | null;
}

export function targetAt(name: string, path: string): Target {
  return {
    name,
    path,
    namespace: null,
    environment: null,
    context: null,
    destination: null,
    directory: { recurse: false, include: null, exclude: null },
    controller: null,
    unsupported: null,
  };
}
