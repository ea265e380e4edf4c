import type { KubeObject } from '../../kube/object.ts';
import { objectAt, stringAt } from '../../util/json.ts';

/** The Kustomization that the Flux Operator makes for a FluxInstance, or for a release of the chart that holds one. */
export function syncOfFluxInstance(object: KubeObject): KubeObject | undefined {
  const sync =
    object.kind === 'FluxInstance'
      ? objectAt(object, 'spec', 'sync')
      : objectAt(object, 'spec', 'values', 'instance', 'sync');
  const path = stringAt(sync, 'path');
  if (path === undefined || path.includes('${')) return undefined;
  const name = stringAt(sync, 'name') ?? 'flux-system';
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: 'flux-system' },
    spec: { path, prune: true, sourceRef: { kind: stringAt(sync, 'kind') ?? 'GitRepository', name } },
  };
}
