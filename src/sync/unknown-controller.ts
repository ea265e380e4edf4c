import { annotationOf, type KubeObject } from '../kube/object.ts';
import { fluxOption, syncOption } from '../kube/sync-options.ts';
import { LAST_APPLIED } from '../redact/redact.ts';
import { listAt, stringAt } from '../util/json.ts';
import { ARGO_MANAGER, argoCd } from './argocd.ts';
import { FLUX_MANAGER } from './flux-kustomization.ts';
import { isMarkedAsHook } from './hooks.ts';
import type { ControllerModel } from './model.ts';

/** The live object's field managers say who applies it. */
function serverSideManagerOf(live: KubeObject | undefined): string | undefined {
  const managers = listAt(live?.metadata, 'managedFields')
    .filter((entry) => stringAt(entry, 'operation') === 'Apply' && !stringAt(entry, 'subresource'))
    .map((entry) => stringAt(entry, 'manager'));
  const known = managers.find((manager) => manager === ARGO_MANAGER || manager === FLUX_MANAGER);
  return known ?? (annotationOf(live, LAST_APPLIED) === undefined ? managers[0] : undefined);
}

/** For a folder that no declaration names. An object's own marks are then the only sign of what applies it. */
export const unknownController: ControllerModel = {
  sync: ({ changes }) => ({
    operations: changes.map((change) => {
      const { object, before, after } = change;
      if (!after)
        return {
          ...change,
          stays: syncOption(null, object, 'Prune') === 'false' || fluxOption(object, 'prune') === 'disabled',
        };
      const isForced = ['Force', 'Replace'].every((name) => syncOption(null, object, name) === 'true');
      return isMarkedAsHook(object)
        ? { ...change, isReplaced: before !== undefined, hook: { state: 'runs', isTransient: false } }
        : { ...change, isReplaced: before && isForced };
    }),
  }),
  optionsFor(input, object, live) {
    const marked = argoCd.optionsFor(input, object, live);
    const manager = marked.method === 'client-side' ? serverSideManagerOf(live) : undefined;
    return {
      ...marked,
      ...(manager !== undefined && { manager, method: 'server-side' }),
      forces: marked.forces || fluxOption(object, 'force') === 'enabled',
    };
  },
  deletionHooks: () => [],
  deletesItsObjects: () => true,
  outlives: () => false,
  appliedRevision: () => undefined,
};
