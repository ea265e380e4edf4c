import { objectAt, stringAt, stringsAt, valueAt } from '../util/json.ts';
import { annotationOf, groupKindOf, type KubeObject } from './object.ts';
import type { Controller } from '../model/target.ts';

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

/** Flux reads its options from a label or an annotation. */
export function fluxOption(object: KubeObject, name: string): string | undefined {
  const key = `kustomize.toolkit.fluxcd.io/${name}`;
  return (annotationOf(object, key) ?? stringAt(object.metadata, 'labels', key))?.toLowerCase();
}

/** Whether an object that leaves Git also leaves the cluster. Where that is not known, it is assumed to. */
export function isPruned(controller: Controller | null, object: KubeObject): boolean {
  const isKept =
    syncOption(controller, object, 'Prune') === 'false' ||
    fluxOption(object, 'prune') === 'disabled' ||
    (controller?.kind === 'HelmRelease' && outlivesItsController(object, controller));
  return !isKept && (controller?.prune ?? true);
}

/** A hook is deleted and made anew at each sync. */
export function isHook(object: KubeObject): boolean {
  return (
    (annotationOf(object, 'argocd.argoproj.io/hook') ?? annotationOf(object, 'helm.sh/hook')) !== undefined
  );
}

/** Whether the controller deletes and recreates an object whose immutable fields change. */
export function isForced(controller: Controller | null, object: KubeObject): boolean {
  return (
    controller?.force === true ||
    fluxOption(object, 'force') === 'enabled' ||
    syncOption(controller, object, 'Force') === 'true'
  );
}

/** Whether deleting this Application or Flux Kustomization also deletes what it applied. */
export function deletesItsObjects(object: KubeObject): boolean {
  if (groupKindOf(object) === 'argoproj.io/Application') {
    return stringsAt(object.metadata, 'finalizers').some((name) =>
      name.startsWith('resources-finalizer.argocd.argoproj.io'),
    );
  }
  if (groupKindOf(object) !== 'kustomize.toolkit.fluxcd.io/Kustomization') return false;
  const policy = stringAt(object, 'spec', 'deletionPolicy') ?? 'MirrorPrune';
  return policy === 'MirrorPrune' ? valueAt(object, 'spec', 'prune') === true : policy !== 'Orphan';
}

/** Whether an object is marked to stay when the Application, Kustomization or HelmRelease that applied it is deleted. */
export function outlivesItsController(object: KubeObject, { kind }: Pick<KubeObject, 'kind'>): boolean {
  if (kind === 'Application') return syncOption(null, object, 'Delete') === 'false';
  if (kind === 'HelmRelease') return annotationOf(object, 'helm.sh/resource-policy') === 'keep';
  return fluxOption(object, 'prune') === 'disabled';
}

/** Whether an Application or a Kustomization deletes what leaves Git. */
export function prunesByItself(controller: KubeObject): boolean {
  const path = controller.kind === 'Application' ? ['syncPolicy', 'automated', 'prune'] : ['prune'];
  return valueAt(controller, 'spec', ...path) === true;
}

/** Whether an Application, a Kustomization or a HelmRelease applies a new commit by itself. */
export function syncsByItself(controller: KubeObject): boolean {
  if (controller.kind !== 'Application') return valueAt(controller, 'spec', 'suspend') !== true;
  const automated = objectAt(controller, 'spec', 'syncPolicy', 'automated');
  return automated !== undefined && automated.enabled !== false;
}
