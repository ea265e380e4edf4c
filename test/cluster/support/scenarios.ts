import { object } from '../../support/manifests.ts';
import {
  autoscaler,
  budget,
  claim,
  cpu,
  cron,
  daemon,
  job,
  limitRange,
  podSecurity,
  PRIVILEGED,
  quota,
  rolling,
  set,
  updating,
  web,
} from './objects.ts';

export const RECREATE = { strategy: { type: 'Recreate' } };
const PAUSED = { paused: true };
const ON_DELETE = { updateStrategy: { type: 'OnDelete' } };
const PARALLEL = { podManagementPolicy: 'Parallel' };
const CLAIMS = { volumeClaimTemplates: [claim('data')] };
const scaledTo = (replicas) => ['scale', 'deployment/web', `--replicas=${replicas}`];
const env = (value) => ({ container: { env: [{ name: 'MODE', value }] } });

/**
 * `commits` are applied in turn, and the last is the one predicted. `stuck` is a release before it whose
 * pods never get ready, `byHand` is a kubectl command, and `quota` exists only in the cluster.
 */
export const SCENARIOS = {
  'Deployment: a new image on 2 pods': { commits: [web(2), web(2, 2)] },
  'Deployment: a new image on 1 pod': { commits: [web(1), web(1, 2)] },
  'Deployment: 25% of 7 is 1 unavailable': { commits: [web(7), web(7, 2)] },
  'Deployment: 50% of 5 is 2 unavailable': { commits: [web(5), web(5, 2, rolling('10%', '50%'))] },
  'Deployment: no surge and 10% of 3 still lets one go': { commits: [web(3), web(3, 2, rolling(0, '10%'))] },
  'Deployment: more unavailable than it has': { commits: [web(2), web(2, 2, rolling(1, 5))] },
  'Deployment: Recreate': { commits: [web(3, 1, RECREATE), web(3, 2, RECREATE)] },
  'Deployment: Recreate comes with the image': { commits: [web(2), web(3, 2, RECREATE)] },
  'Deployment: a new strategy alone': { commits: [web(2), web(2, 1, rolling(0, 1))] },
  'Deployment: a variable is removed, by Flux': { commits: [web(4, 1, {}, env('a')), web(4)], flux: {} },
  'Deployment: a quantity is respelt': { commits: [web(2, 1, {}, cpu('500m')), web(2, 1, {}, cpu(0.5))] },
  'Deployment: scale up': { commits: [web(2), web(5)] },
  'Deployment: scale to zero': { commits: [web(3), web(0)] },
  'Deployment: from zero with a new image': { commits: [web(0), web(2, 2)] },
  'Deployment: up with a new image': { commits: [web(2), web(6, 2)] },
  'Deployment: down with a new image': { commits: [web(7), web(4, 2)] },
  'Deployment: `replicas` is removed': { commits: [web(3), web(null)] },
  'Deployment: create': { commits: [[], web(3)] },
  'Deployment: create paused': { commits: [[], web(3, 1, PAUSED)] },
  'Deployment: start one that was created paused': { commits: [web(3, 1, PAUSED), web(3)] },
  'Deployment: delete': { commits: [web(3), []] },
  'Deployment: pause with a new image': { commits: [web(3), web(3, 2, PAUSED)] },
  'Deployment: scale while paused': { commits: [web(2), web(2, 2, PAUSED), web(4, 2, PAUSED)] },
  'Deployment: resume': { commits: [web(4), web(4, 2, PAUSED), web(4, 2)] },
  'Deployment: resume with the held change taken back': { commits: [web(4), web(4, 2, PAUSED), web(4)] },
  'Deployment: roll back and pause': { commits: [web(2), web(2, 2), web(2, 1, PAUSED)] },
  'Deployment: roll back two revisions': { commits: [web(2), web(2, 2), web(2, 3), web(2)] },
  'Deployment: roll back a release that is stuck': {
    commits: [web(4), web(4)],
    stuck: web(4, 2),
    pending: 2,
  },
  'Deployment: fix a stuck release forward': { commits: [web(2), web(2, 3)], stuck: web(2, 2), pending: 1 },
  'Deployment: a disruption budget changes nothing': {
    commits: [
      [budget({ maxUnavailable: 0 }), web(4)],
      [budget({ maxUnavailable: 0 }), web(4, 2, rolling(0, 3))],
    ],
  },

  'StatefulSet: a new image': { commits: [set(3), set(3, 2)] },
  'StatefulSet: up with a new image': { commits: [set(2), set(4, 2)] },
  'StatefulSet: down with a new image': { commits: [set(4), set(2, 2)] },
  'StatefulSet: a partition': { commits: [set(4), set(4, 2, updating({ partition: 3 }))] },
  'StatefulSet: a partition above its size': { commits: [set(2), set(3, 2, updating({ partition: 5 }))] },
  'StatefulSet: the partition is lowered': {
    commits: [set(4), set(4, 2, updating({ partition: 3 })), set(4, 2, updating({ partition: 1 }))],
  },
  'StatefulSet: a canary is taken back': {
    commits: [set(4), set(4, 2, updating({ partition: 3 })), set(4, 1, updating({ partition: 0 }))],
  },
  'StatefulSet: OnDelete': { commits: [set(2, 1, ON_DELETE), set(3, 2, ON_DELETE)] },
  'StatefulSet: OnDelete gives way to rolling': {
    commits: [set(2, 1, ON_DELETE), set(3, 2, ON_DELETE), set(3, 2, updating({ partition: 0 }))],
  },
  'StatefulSet: Parallel': { commits: [set(3, 1, PARALLEL), set(3, 2, PARALLEL)] },
  'StatefulSet: roll back a parallel release that is stuck': {
    commits: [set(3, 1, PARALLEL), set(3, 1, PARALLEL)],
    stuck: set(3, 2, PARALLEL),
    pending: 1,
  },
  'StatefulSet: roll back': { commits: [set(2), set(2, 2), set(2)] },
  'StatefulSet: recreated by force': { commits: [set(2), set(2, 1, PARALLEL)], flux: { force: true } },

  'DaemonSet: a new image': { commits: [daemon(), daemon(2)] },
  'DaemonSet: 30% of 4 is 2 unavailable': {
    commits: [daemon(), daemon(2, updating({ maxUnavailable: '30%' }))],
  },
  'DaemonSet: surge': { commits: [daemon(), daemon(2, updating({ maxSurge: 1, maxUnavailable: 0 }))] },
  'DaemonSet: OnDelete': { commits: [daemon(1, ON_DELETE), daemon(2, ON_DELETE)] },
  'DaemonSet: OnDelete gives way to rolling': {
    commits: [daemon(1, ON_DELETE), daemon(2, ON_DELETE), daemon(2, updating({ maxUnavailable: 1 }))],
  },
  'DaemonSet: on some nodes': {
    commits: [1, 2].map((version) => daemon(version, {}, { pod: { nodeSelector: { pool: 'odd' } } })),
  },
  'DaemonSet: roll back a release that is stuck': {
    commits: [daemon(), daemon()],
    stuck: daemon(2),
    pending: 1,
  },
  'DaemonSet: delete': { commits: [daemon(), []] },

  'Job: create, with fewer completions than parallelism': {
    commits: [[], job(1, { parallelism: 3, completions: 2 })],
  },
  'Job: more parallelism': { commits: [job(1, { parallelism: 1 }), job(1, { parallelism: 3 })] },
  'Job: suspend': { commits: [job(1, { parallelism: 2 }), job(1, { parallelism: 2, suspend: true })] },
  'Job: resume': { commits: [job(1, { suspend: true }), job(1, { suspend: false })] },
  'Job: a new image, by force': { commits: [job(), job(2)], flux: { force: true } },
  'CronJob: a new image': { commits: [cron(), cron(2)] },
  'CronJob: delete while it runs': { commits: [cron(1, '@every 2s'), []] },

  'autoscaled: a new image at its live size': {
    commits: [
      [web(null), autoscaler(1, 9)],
      [web(null, 2), autoscaler(1, 9)],
    ],
    byHand: scaledTo(5),
  },
  'autoscaled: a higher minimum': {
    commits: [
      [web(null), autoscaler(2, 9)],
      [web(null), autoscaler(4, 9)],
    ],
  },
  'autoscaled: a lower maximum': {
    commits: [
      [web(null), autoscaler(1, 9)],
      [web(null), autoscaler(1, 3)],
    ],
    byHand: scaledTo(5),
  },
  'autoscaled: wider bounds': {
    commits: [
      [web(null), autoscaler(2, 4)],
      [web(null), autoscaler(1, 9)],
    ],
  },
  'autoscaled: created together': { commits: [[], [web(null), autoscaler(3, 9)]] },
  'drift: Git says 2 and live is 8': { commits: [web(2), web(2, 2)], byHand: scaledTo(8) },
  'drift: Flux takes the count back': {
    commits: [web(2), web(2, 1, rolling(1, 0))],
    byHand: scaledTo(5),
    flux: {},
  },
  'drift: an image set by hand is overwritten': {
    commits: [web(2), web(3)],
    byHand: ['set', 'image', 'deployment/web', 'app=reg.test/web:hotfix'],
  },
  'drift: a restart by hand is kept': {
    commits: [web(2), web(3)],
    byHand: ['rollout', 'restart', 'deployment/web'],
  },

  'quota: no room to surge': { commits: [web(2), web(2, 2)], quota: quota({ pods: 2 }), blocked: true },
  'quota: room for one more': { commits: [web(2), web(2, 2)], quota: quota({ pods: 3 }) },
  'quota: full, but one may go first': { commits: [web(4), web(4, 2)], quota: quota({ pods: 4 }) },
  'quota: full, with more surge than may go': { commits: [web(5), web(5, 2)], quota: quota({ pods: 5 }) },
  'quota: full, with Recreate': { commits: [web(2), web(2, 2, RECREATE)], quota: quota({ pods: 2 }) },
  'quota: a scale past it': { commits: [web(2), web(4)], quota: quota({ pods: 3 }), blocked: true },
  'quota: larger pods that fit only at the end': {
    commits: [web(2, 1, {}, cpu('200m')), web(2, 1, {}, cpu('300m'))],
    quota: quota({ 'requests.cpu': '700m' }),
    blocked: true,
  },
  'quota: old pods take the room as it grows': {
    commits: [web(2, 1, {}, cpu('500m')), web(4, 1, {}, cpu('100m'))],
    quota: quota({ cpu: '1500m' }),
    blocked: true,
  },
  'quota: a StatefulSet outgrows it halfway': {
    commits: [set(3, 1, {}, cpu('100m')), set(3, 1, {}, cpu('300m'))],
    quota: quota({ cpu: '600m' }),
    blocked: true,
  },
  'quota: no storage for a new claim': {
    commits: [set(1, 1, CLAIMS), set(3, 1, CLAIMS)],
    quota: quota({ 'requests.storage': '2Gi' }),
    blocked: true,
  },
  'quota: claims are reused': {
    commits: [set(3, 1, CLAIMS), set(1, 1, CLAIMS), set(3, 1, CLAIMS)],
    quota: quota({ persistentvolumeclaims: 3 }),
  },
  'quota: for other pods': {
    commits: [web(2), web(4)],
    quota: quota({ pods: 0 }, { scopes: ['Terminating'] }),
  },
  'quota: it demands requests': { commits: [web(2), web(3)], quota: quota({ cpu: 9 }), blocked: true },
  'quota: raised by the same change': {
    commits: [
      [quota({ pods: 2 }), web(2)],
      [quota({ pods: 4 }), web(4)],
    ],
  },
  'quota: a new one demands requests': { commits: [web(2), [quota({ cpu: 9 }), web(3)]], blocked: true },
  "quota: a LimitRange's defaults count": {
    commits: [2, 4].map((replicas) => [limitRange({ defaultRequest: { cpu: '300m' } }), web(replicas)]),
    quota: quota({ cpu: 1 }),
    blocked: true,
  },
  'LimitRange: within it': {
    commits: [1, 2].map((n) => [limitRange({ max: { cpu: 2 } }), web(2, 1, {}, cpu(n))]),
  },
  'LimitRange: below its minimum': {
    commits: [1, '50m'].map((n) => [limitRange({ min: { cpu: '100m' } }), web(2, 1, {}, cpu(n))]),
    blocked: true,
  },
  'Pod Security: a privileged pod': {
    commits: [
      [podSecurity('baseline'), web(2)],
      [podSecurity('baseline'), web(2, 1, {}, PRIVILEGED)],
    ],
    blocked: true,
  },
  'Pod Security: a warning stops nothing': {
    commits: [1, 2].map((version) => [podSecurity('restricted', 'warn'), web(2, version)]),
  },
  'a ServiceAccount that does not exist': {
    commits: [web(2), web(2, 1, {}, { pod: { serviceAccountName: 'robot' } })],
    blocked: true,
  },
  'a ServiceAccount that comes with it': {
    commits: [
      web(2),
      [object('ServiceAccount', 'robot'), web(2, 1, {}, { pod: { serviceAccountName: 'robot' } })],
    ],
  },
};
