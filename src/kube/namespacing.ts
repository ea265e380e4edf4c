import { groupKindOf, type KubeObject } from './object.ts';

// Kinds that start with `Cluster` are recognised by that. A cluster's own answer overrides both.
const CLUSTER_SCOPED = new Set([
  '/Namespace',
  '/Node',
  '/PersistentVolume',
  'apiextensions.k8s.io/CustomResourceDefinition',
  'apiregistration.k8s.io/APIService',
  'certificates.k8s.io/CertificateSigningRequest',
  'gateway.networking.k8s.io/GatewayClass',
  'networking.k8s.io/IngressClass',
  'networking.k8s.io/IPAddress',
  'networking.k8s.io/ServiceCIDR',
  'node.k8s.io/RuntimeClass',
  'resource.k8s.io/DeviceClass',
  'resource.k8s.io/ResourceSlice',
  'scheduling.k8s.io/PriorityClass',
  'snapshot.storage.k8s.io/VolumeSnapshotClass',
  'snapshot.storage.k8s.io/VolumeSnapshotContent',
]);

const CLUSTER_GROUPS =
  /^(?:admissionregistration|flowcontrol\.apiserver|storage)\.k8s\.io\/(?!CSIStorageCapacity)/;

export function looksNamespaced(object: KubeObject): boolean {
  const groupKind = groupKindOf(object);
  return (
    !CLUSTER_SCOPED.has(groupKind) && !CLUSTER_GROUPS.test(groupKind) && !/^Cluster[A-Z]/.test(object.kind)
  );
}

/** The object with the namespace that it will have in the cluster, or with none. */
export function placed(object: KubeObject, namespaced: boolean, fallback: string | null): KubeObject {
  const { namespace, ...metadata } = object.metadata;
  if (!namespaced) return namespace === undefined ? object : { ...object, metadata };
  return namespace ? object : { ...object, metadata: { ...metadata, namespace: fallback ?? 'default' } };
}
