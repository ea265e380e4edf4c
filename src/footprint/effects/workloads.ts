import { grantsPrivilege } from '../privileges.ts';
import { type Change, each, type EffectName, type Fields, type KindEffects } from './effect.ts';

// No field of a workload has a default effect. A test compares these lists with the API server's OpenAPI.

/** A container that comes or goes with a hardened security context gives no privilege. */
function guarded({ path, from, to, isPart }: Change): EffectName {
  const key = path.findLast((step) => typeof step === 'string') ?? '';
  return !isPart || grantsPrivilege([{ [key]: from }, { [key]: to }]) ? 'privilege' : 'workload';
}

const CONTAINER: Fields = {
  image: ({ from, to }) => (from === undefined || to === undefined ? 'workload' : 'image'),
  securityContext: guarded,
  ports: { hostPort: guarded, '*': 'workload' },
  volumeDevices: 'storage',
  ...each<Fields>(
    `name imagePullPolicy env envFrom resources resizePolicy command args workingDir volumeMounts lifecycle
     livenessProbe readinessProbe startupProbe terminationMessagePath terminationMessagePolicy restartPolicy
     restartPolicyRules stdin stdinOnce tty`,
    'workload',
  ),
};

const VOLUME: Fields = {
  hostPath: 'privilege',
  projected: { sources: { serviceAccountToken: 'privilege', '*': 'workload' }, '*': 'workload' },
  ...each<Fields>(
    'name configMap secret emptyDir downwardAPI persistentVolumeClaim ephemeral image',
    'workload',
  ),
  // These reach storage or a driver directly, with no claim that an administrator could govern.
  ...each<Fields>(
    `awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker gcePersistentDisk gitRepo
     glusterfs iscsi nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos vsphereVolume`,
    'storage',
  ),
};

const POD: Fields = {
  containers: CONTAINER,
  initContainers: CONTAINER,
  volumes: VOLUME,
  ...each<Fields>(
    `securityContext hostNetwork hostPID hostIPC hostUsers serviceAccount serviceAccountName
     automountServiceAccountToken shareProcessNamespace runtimeClassName ephemeralContainers`,
    'privilege',
  ),
  ...each<Fields>(
    `nodeSelector affinity tolerations topologySpreadConstraints terminationGracePeriodSeconds imagePullSecrets
     resources restartPolicy activeDeadlineSeconds enableServiceLinks`,
    'workload',
  ),
  ...each<Fields>(
    'dnsPolicy dnsConfig hostAliases hostname hostnameOverride subdomain setHostnameAsFQDN',
    'network',
  ),
  ...each<Fields>(
    `nodeName schedulerName schedulingGates priority priorityClassName preemptionPolicy overhead os readinessGates
     resourceClaims workloadRef schedulingGroup`,
    'scheduling',
  ),
};

// The keys of a pod's labels and annotations are judged with the rest of the metadata.
const TEMPLATE: Fields = { metadata: 'workload', spec: POD };

const ROLLED = {
  template: TEMPLATE,
  selector: 'network',
  ...each<Fields>('minReadySeconds revisionHistoryLimit', 'workload'),
} satisfies Fields;

const JOB: Fields = {
  template: TEMPLATE,
  ...each<Fields>('selector manualSelector', 'network'),
  managedBy: 'movesPods',
  ...each<Fields>(
    `parallelism completions completionMode suspend activeDeadlineSeconds ttlSecondsAfterFinished backoffLimit
     backoffLimitPerIndex maxFailedIndexes podFailurePolicy podReplacementPolicy successPolicy`,
    'workload',
  ),
};

const workload = (spec: Fields): KindEffects => ({ fields: { spec }, delete: 'nothing' });

const DEPLOYMENT = {
  ...ROLLED,
  replicas: 'scale',
  ...each<Fields>('strategy paused progressDeadlineSeconds', 'workload'),
} satisfies Fields;

export const WORKLOADS: Record<string, KindEffects> = {
  'apps/Deployment': workload(DEPLOYMENT),
  'apps/DaemonSet': workload({ ...ROLLED, updateStrategy: 'workload' }),
  'apps/StatefulSet': workload({
    ...ROLLED,
    replicas: 'scale',
    updateStrategy: 'workload',
    podManagementPolicy: 'scheduling',
    serviceName: 'network',
    // Other ordinals are other pods, with other claims.
    ordinals: 'operated',
    ...each<Fields>('volumeClaimTemplates persistentVolumeClaimRetentionPolicy', 'storage'),
  }),
  'apps/ReplicaSet': workload({ ...ROLLED, replicas: 'scale' }),
  '/ReplicationController': workload({ ...ROLLED, replicas: 'scale' }),
  'argoproj.io/Rollout': workload({
    ...DEPLOYMENT,
    ...each<Fields>('analysis rollbackWindow progressDeadlineAbort', 'workload'),
    ...each<Fields>('workloadRef restartAt', 'movesPods'),
  }),
  'batch/Job': workload(JOB),
  'batch/CronJob': workload({
    jobTemplate: { metadata: 'workload', spec: JOB },
    ...each<Fields>(
      `schedule timeZone suspend concurrencyPolicy startingDeadlineSeconds successfulJobsHistoryLimit
       failedJobsHistoryLimit`,
      'workload',
    ),
  }),
  '/Pod': workload(POD),
};
