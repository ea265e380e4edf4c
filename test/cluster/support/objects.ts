import { object, workload } from '../../support/manifests.ts';

export const image = (version) => `reg.test/web:v${version}`;

export const web = (replicas, version = 1, spec = {}, more = {}) =>
  workload('web', { replicas, image: image(version), spec, ...more });

export const set = (replicas, version = 1, spec = {}, more = {}) =>
  web(replicas, version, spec, { kind: 'StatefulSet', ...more });

export const daemon = (version = 1, spec = {}, more = {}) =>
  web(null, version, spec, { kind: 'DaemonSet', ...more });

const runs = (version, spec) => ({
  template: web(1, version, {}, { pod: { restartPolicy: 'Never' } }).spec.template,
  ...spec,
});

export const job = (version = 1, spec = {}) =>
  object('Job', 'web', { spec: runs(version, spec) }, 'shop', 'batch/v1');

export const cron = (version = 1, schedule = '0 0 29 2 *') =>
  object(
    'CronJob',
    'web',
    {
      spec: {
        schedule,
        concurrencyPolicy: 'Forbid',
        jobTemplate: { spec: runs(version, { parallelism: 2 }) },
      },
    },
    'shop',
    'batch/v1',
  );

export const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };

export const autoscaler = (minReplicas, maxReplicas) =>
  object(
    'HorizontalPodAutoscaler',
    'web',
    { spec: { scaleTargetRef, minReplicas, maxReplicas } },
    'shop',
    'autoscaling/v2',
  );

export const selector = { matchLabels: { app: 'web' } };

export const budget = (spec) =>
  object('PodDisruptionBudget', 'web', { spec: { selector, ...spec } }, 'shop', 'policy/v1');

export const quota = (hard, spec = {}) => object('ResourceQuota', 'room', { spec: { hard, ...spec } });

export const limitRange = (rule) =>
  object('LimitRange', 'sizes', { spec: { limits: [{ type: 'Container', ...rule }] } });

export const withMetadata = (one, metadata) => ({ ...one, metadata: { ...one.metadata, ...metadata } });

export const podSecurity = (level, mode = 'enforce') =>
  withMetadata(object('Namespace', 'shop', {}, null), {
    labels: { [`pod-security.kubernetes.io/${mode}`]: level },
  });

export const claim = (name, spec = {}) =>
  object('PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  });

export const service = (spec = {}) =>
  object('Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }], ...spec } });

export const rolling = (maxSurge, maxUnavailable) => ({
  strategy: { rollingUpdate: { maxSurge, maxUnavailable } },
});

export const updating = (rollingUpdate) => ({ updateStrategy: { type: 'RollingUpdate', rollingUpdate } });

export const cpu = (amount) => ({ container: { resources: { requests: { cpu: amount } } } });

export const PRIVILEGED = { container: { securityContext: { privileged: true } } };
