import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../util/json.ts';
import { groupKindOf, type KubeObject } from './object.ts';
import { parseQuantity } from './quantity.ts';

const SELECTOR = ['spec.selector'];
const CONTENT = ['data', 'stringData', 'binaryData'];

const IMMUTABLE: Record<string, string[]> = {
  'apps/Deployment': SELECTOR,
  'apps/DaemonSet': SELECTOR,
  'apps/ReplicaSet': SELECTOR,
  'apps/StatefulSet': [
    ...SELECTOR,
    'spec.serviceName',
    'spec.volumeClaimTemplates',
    'spec.podManagementPolicy',
  ],
  'batch/Job': [...SELECTOR, 'spec.template', 'spec.completionMode'],
  '/PersistentVolumeClaim': [
    ...SELECTOR,
    'spec.accessModes',
    'spec.storageClassName',
    'spec.volumeMode',
    'spec.dataSource',
  ],
  '/Secret': ['type'],
  '/Service': ['spec.clusterIP'],
  'rbac.authorization.k8s.io/RoleBinding': ['roleRef'],
  'rbac.authorization.k8s.io/ClusterRoleBinding': ['roleRef'],
  'storage.k8s.io/StorageClass': ['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'],
};

export function claimSizeOf(claim: KubeObject): number {
  return parseQuantity(valueAt(claim, 'spec', 'resources', 'requests', 'storage')) ?? 0;
}

/** Whether the API server would refuse this update, as far as Git can tell. A dry-run has the last word. */
export function changesImmutableField(before: KubeObject, after: KubeObject): boolean {
  const fields = [...(IMMUTABLE[groupKindOf(after)] ?? []), ...(before.immutable === true ? CONTENT : [])];
  return (
    (after.kind === 'PersistentVolumeClaim' && claimSizeOf(after) < claimSizeOf(before)) ||
    fields
      .map((field) => field.split('.'))
      .some((path) => !isDeepStrictEqual(valueAt(before, ...path), valueAt(after, ...path)))
  );
}
