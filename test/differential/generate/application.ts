import { job } from '../../support/gitops.ts';
import { object, workload } from '../../support/manifests.ts';

export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export const upTo = (dice, least, most) => Math.floor(dice.between(least, most + 1));

export const isScalable = ({ kind }) => kind === 'Deployment' || kind === 'StatefulSet';

export const isLongRunning = (one) => isScalable(one) || one.kind === 'DaemonSet';

export const isHook = ({ metadata }) =>
  Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith('/hook'));

export function annotate({ metadata }, annotations) {
  metadata.annotations = { ...metadata.annotations, ...annotations };
}

/** Both controllers get every mark, since each must ignore those of the other. */
export const MARKS = [
  ...[
    'Prune=false',
    'Delete=false',
    'Replace=true',
    'Force=true',
    'Force=true,Replace=true',
    'Force=true,Replace=true',
    'ServerSideApply=true',
  ].map((options) => ({ [SYNC_OPTIONS]: options })),
  { 'helm.sh/resource-policy': 'keep' },
  { 'helm.sh/resource-policy': 'keep' },
  { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' },
];

/** A bound claim cannot be replaced in place, so such an application could never be synced again. */
export const marksFor = ({ kind }) =>
  kind === 'PersistentVolumeClaim' ? MARKS.filter((mark) => mark[SYNC_OPTIONS] !== 'Replace=true') : MARKS;

const storage = () => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } });

export const strategy = (dice) =>
  dice.pick([
    { type: 'Recreate' },
    { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
    { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: '50%' } },
  ]);

export const retention = (dice) => ({
  whenDeleted: dice.pick(['Retain', 'Delete']),
  whenScaled: dice.pick(['Retain', 'Delete']),
});

export function autoscalerFor(dice, { kind, metadata: { name } }) {
  const minReplicas = upTo(dice, 1, 3);
  const scaleTargetRef = { apiVersion: 'apps/v1', kind, name };
  const spec = { scaleTargetRef, minReplicas, maxReplicas: minReplicas + upTo(dice, 0, 2) };
  return object('HorizontalPodAutoscaler', name, { spec }, null, 'autoscaling/v2');
}

/** A workload with what surrounds it. */
export function component(dice, name) {
  const kind = dice.pick([
    'Deployment',
    'Deployment',
    'Deployment',
    'StatefulSet',
    'StatefulSet',
    'DaemonSet',
  ]);
  const container = {
    ports: [{ name: 'http', containerPort: 8080 }],
    env: [{ name: 'LEVEL', value: 'info' }],
  };
  const main: any = workload(name, { kind, namespace: null, replicas: upTo(dice, 1, 4), container });
  const pod = main.spec.template.spec;
  const objects = [main];

  if (kind === 'Deployment' && dice.chance(0.4)) main.spec.strategy = strategy(dice);
  if (kind === 'StatefulSet') {
    main.spec.serviceName = name;
    if (dice.chance(0.3)) main.spec.podManagementPolicy = 'Parallel';
    if (dice.chance(0.8)) {
      main.spec.volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: storage() }];
      main.spec.persistentVolumeClaimRetentionPolicy = retention(dice);
      pod.containers[0].volumeMounts = [{ name: 'data', mountPath: '/data' }];
    }
  }
  if (kind === 'Deployment' && dice.chance(0.4)) {
    objects.push(object('PersistentVolumeClaim', name, { spec: storage() }, null));
    pod.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: name } }];
    pod.containers[0].volumeMounts = [{ name: 'data', mountPath: '/data' }];
  }
  if (dice.chance(0.4)) {
    objects.push(object('ConfigMap', name, { data: { mode: 'normal' } }, null));
    pod.containers[0].envFrom = [{ configMapRef: { name } }];
  }
  if (dice.chance(0.7)) {
    const ports = [{ name: 'http', port: 80, targetPort: dice.pick(['http', 8080]) }];
    objects.push(object('Service', name, { spec: { selector: { app: name }, ports } }, null));
  }
  if (isScalable(main) && dice.chance(0.3)) {
    objects.push(autoscalerFor(dice, main));
    if (dice.chance(0.6)) delete main.spec.replicas;
  }
  for (const one of objects) if (dice.chance(0.15)) annotate(one, dice.pick(marksFor(one)));
  return objects;
}

export function plainJob(name) {
  const made: any = job(name, undefined);
  return { ...made, metadata: { name } };
}

const HELM_EVENTS = [
  'pre-upgrade',
  'post-upgrade',
  'pre-install',
  'post-install,post-upgrade',
  'pre-delete',
  'test',
];

export function hook(dice, name, controller) {
  const made = plainJob(name);
  if (dice.chance(0.2)) made.spec.parallelism = 2;
  const [key, events, policies] =
    controller === 'argocd' && dice.chance(0.65)
      ? [
          'argocd.argoproj.io/hook',
          ['PreSync', 'PreSync', 'Sync', 'PostSync', 'PostSync', 'SyncFail', 'Skip', 'PostDelete'],
          ['BeforeHookCreation', 'HookSucceeded', 'HookFailed'],
        ]
      : ['helm.sh/hook', HELM_EVENTS, ['before-hook-creation', 'hook-succeeded', 'hook-failed']];
  annotate(made, { [key]: dice.pick(events) });
  if (dice.chance(0.5)) annotate(made, { [`${key}-delete-policy`]: dice.pick(policies) });
  return made;
}

/** What a chart renders otherwise at each release. */
export const VARYING = ['{{ randAlpha 8 }}', 'r{{ .Release.Revision }}', 'v{{ .Chart.Version }}'];

export function objectsOf(dice, controller, isChart) {
  const objects = ['web', 'api', 'queue']
    .slice(0, upTo(dice, 1, 2) + Number(dice.chance(0.15)))
    .flatMap((name) => component(dice, name));
  for (const name of ['migrate', 'notify']) if (dice.chance(0.3)) objects.push(hook(dice, name, controller));
  if (dice.chance(0.1)) {
    objects.push(plainJob('seed'));
    if (dice.chance(0.5)) annotate(objects.at(-1), { [SYNC_OPTIONS]: 'Force=true,Replace=true' });
  }
  if (isChart && dice.chance(0.25))
    annotate(dice.pick(objects.filter(isLongRunning)).spec.template, { release: dice.pick(VARYING) });
  return objects;
}

/** The settings of an Application, apart from its source and destination. */
export function applicationSettings(dice, objects) {
  const hasClaim = objects.some(({ kind }) => kind === 'PersistentVolumeClaim');
  // An application that forces a server-side apply could never have been deployed.
  const isForced = objects.some(({ metadata }) => metadata.annotations?.[SYNC_OPTIONS] === 'Force=true');
  const way = dice.pick([
    [],
    [],
    [],
    isForced ? [] : ['ServerSideApply=true'],
    hasClaim ? [] : ['Replace=true'],
  ]);
  const ignores = dice.chance(0.25);
  const syncOptions = [
    ...way,
    ...(dice.chance(0.2) ? ['ApplyOutOfSyncOnly=true'] : []),
    ...(dice.chance(0.1) ? ['PruneLast=true'] : []),
    ...(ignores && dice.chance(0.6) ? ['RespectIgnoreDifferences=true'] : []),
  ];
  return {
    ...(ignores && {
      ignoreDifferences: [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }],
    }),
    // With no retry, a sync that fails ends at once.
    syncPolicy: { automated: { prune: dice.chance(0.8) }, retry: { limit: 0 }, syncOptions },
  };
}

/** The settings of a HelmRelease, apart from its chart. */
export function releaseSettings(dice) {
  return {
    install: dice.chance(0.45) ? { serverSideApply: false } : {},
    upgrade: { ...(dice.chance(0.2) && { force: true }), ...(dice.chance(0.1) && { disableHooks: true }) },
  };
}
