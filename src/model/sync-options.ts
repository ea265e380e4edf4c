import { annotationOf, type KubeObject } from './object.ts';
import type { Controller } from './target.ts';

/** An Argo CD sync option. The object's own annotation overrides the Application's list. */
export function syncOption(
  controller: Controller | null,
  object: KubeObject,
  name: string,
): string | undefined {
  const own = annotationOf(object, 'argocd.argoproj.io/sync-options')?.split(',') ?? [];
  const option = [...own, ...(controller?.syncOptions ?? [])]
    .map((one) => one.trim())
    .find((one) => one.startsWith(`${name}=`));
  return option?.slice(name.length + 1);
}

/** Whether an object that leaves Git also leaves the cluster. Where that is not known, it is assumed to. */
export function isPruned(controller: Controller | null, object: KubeObject): boolean {
  return syncOption(controller, object, 'Prune') !== 'false' && (!controller?.automatic || controller.prune);
}
