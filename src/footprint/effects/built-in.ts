import { diffFields } from '../../kube/field-diff.ts';
import { type KindEffects, kinds, STEERED, uniform } from './effect.ts';

/** The kinds of Kubernetes itself that run no pods. */
export const BUILT_IN: Record<string, KindEffects> = {
  '/ConfigMap': uniform('config'),
  '/Secret': uniform('config', STEERED),
  'autoscaling/HorizontalPodAutoscaler': uniform('scale'),

  '/Service': uniform('network', STEERED),
  '/Endpoints': uniform('network'),
  'discovery.k8s.io/EndpointSlice': uniform('network'),
  'networking.k8s.io/Ingress': uniform('network', STEERED),
  ...kinds('networking.k8s.io', 'NetworkPolicy IngressClass IPAddress ServiceCIDR', uniform('network')),

  '/ServiceAccount': uniform('access', STEERED),
  ...kinds(
    'rbac.authorization.k8s.io',
    'Role RoleBinding ClusterRole ClusterRoleBinding',
    uniform('access', STEERED),
  ),

  '/PersistentVolumeClaim': uniform('storage', STEERED),
  '/PersistentVolume': uniform('storage', {
    ...STEERED,
    fields: {
      spec: {
        // A volume that is already released is deleted as soon as its policy says so.
        persistentVolumeReclaimPolicy: ({ to }) => (to === 'Retain' ? 'storage' : 'risksData'),
        '*': 'storage',
      },
    },
  }),
  ...kinds('storage.k8s.io', 'StorageClass CSIDriver VolumeAttributesClass', uniform('storage', STEERED)),

  '/Namespace': uniform('policy', { ...STEERED, delete: 'data' }),
  'apiextensions.k8s.io/CustomResourceDefinition': uniform('policy', {
    ...STEERED,
    delete: 'data',
    fields: {
      spec: {
        // The server drops a field from stored objects once their schema lacks it.
        versions: ({ path, from, to }) =>
          diffFields(from, to, path).some(
            (one) => one.to === undefined && (one.path.length === 3 || one.path.at(-2) === 'properties'),
          )
            ? 'risksData'
            : 'policy',
        '*': 'policy',
      },
    },
  }),
  ...kinds('', 'ResourceQuota LimitRange PodTemplate', uniform('policy')),
  'policy/PodDisruptionBudget': uniform('policy'),
  'coordination.k8s.io/Lease': uniform('policy'),
  'apiregistration.k8s.io/APIService': uniform('policy'),
  ...kinds(
    'flowcontrol.apiserver.k8s.io',
    'FlowSchema PriorityLevelConfiguration',
    uniform('policy', STEERED),
  ),
  ...kinds(
    'admissionregistration.k8s.io',
    `MutatingWebhookConfiguration ValidatingWebhookConfiguration ValidatingAdmissionPolicy
     ValidatingAdmissionPolicyBinding MutatingAdmissionPolicy MutatingAdmissionPolicyBinding`,
    uniform('policy', STEERED),
  ),

  'scheduling.k8s.io/PriorityClass': uniform('scheduling'),
  'node.k8s.io/RuntimeClass': uniform('scheduling'),
  ...kinds('resource.k8s.io', 'DeviceClass ResourceClaim ResourceClaimTemplate', uniform('scheduling')),
};
