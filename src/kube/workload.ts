import { type Json, type JsonObject, listAt, numberAt, objectAt, stringAt } from '../util/json.ts';
import { groupKindOf, type KubeObject } from './object.ts';

export interface WorkloadKind {
  /** Where the pod template is. */
  template: readonly string[];
  /** What decides the number of pods. */
  sizedBy: 'replicas' | 'nodes' | 'runs' | 'schedule' | 'itself';
  /** The kind in which the cluster keeps earlier templates. */
  history?: 'ReplicaSet' | 'ControllerRevision';
}

const TEMPLATE = ['spec', 'template'];

const WORKLOAD_KINDS = new Map<string, WorkloadKind>([
  ['apps/Deployment', { template: TEMPLATE, sizedBy: 'replicas', history: 'ReplicaSet' }],
  ['apps/StatefulSet', { template: TEMPLATE, sizedBy: 'replicas', history: 'ControllerRevision' }],
  ['apps/DaemonSet', { template: TEMPLATE, sizedBy: 'nodes', history: 'ControllerRevision' }],
  ['apps/ReplicaSet', { template: TEMPLATE, sizedBy: 'replicas' }],
  ['/ReplicationController', { template: TEMPLATE, sizedBy: 'replicas' }],
  ['argoproj.io/Rollout', { template: TEMPLATE, sizedBy: 'replicas', history: 'ReplicaSet' }],
  ['batch/Job', { template: TEMPLATE, sizedBy: 'runs' }],
  ['batch/CronJob', { template: ['spec', 'jobTemplate', ...TEMPLATE], sizedBy: 'schedule' }],
  ['/Pod', { template: [], sizedBy: 'itself' }],
]);

/** The names of the kinds that roll a new template out. */
export const ROLLING_KINDS = [...WORKLOAD_KINDS].flatMap(([name, { history }]) =>
  history ? name.slice(name.indexOf('/') + 1) : [],
);

export function workloadKindOf(object: KubeObject): WorkloadKind | undefined {
  return WORKLOAD_KINDS.get(groupKindOf(object));
}

export function podTemplateOf(object: KubeObject): JsonObject | undefined {
  const kind = workloadKindOf(object);
  if (kind?.sizedBy === 'itself') return { spec: object.spec };
  return kind && objectAt(object, ...kind.template);
}

/** The volumes that a StatefulSet gives its pods, in place of any of the same name in the template. */
export function claimTemplatesOf(workload: KubeObject | null | undefined): string[] {
  return listAt(workload, 'spec', 'volumeClaimTemplates').flatMap(
    (claim) => stringAt(claim, 'metadata', 'name') ?? [],
  );
}

export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

const CONTAINER_LISTS = ['containers', 'initContainers'] as const;

export interface Container {
  name: string;
  image: string | undefined;
  /** From the pod template. */
  path: readonly ['spec', (typeof CONTAINER_LISTS)[number], number];
}

export function containersOf(template: Json | undefined): Container[] {
  return CONTAINER_LISTS.flatMap((list) =>
    listAt(template, 'spec', list).map((container, index) => ({
      name: stringAt(container, 'name') ?? '',
      image: stringAt(container, 'image'),
      path: ['spec', list, index] as const,
    })),
  );
}

/** One earlier or current pod template, as the cluster remembers it. */
export interface Revision {
  number: number;
  template: JsonObject;
  /** When its rollout began. Not known for a template that was used before. */
  startedAt?: string | undefined;
  /** For a template that was used before: when it was first used, and the numbers that it had, where they are kept. */
  createdAt?: string | undefined;
  earlierNumbers?: number[];
  /** When its ReplicaSet was scaled to 0. */
  stoppedAt?: string | undefined;
  /** Its pods. Those of a large workload are read only while some are outdated or not ready. */
  pods?: RunningPod[] | undefined;
}

export interface RunningPod {
  name: string;
  isReady: boolean;
  /** The cluster shows that it does not serve. A pod on a lost node may be neither ready nor down. */
  isDown?: boolean;
  /** Why a container waits, or why it last ended. */
  reason?: string | undefined;
  restarts?: number;
  createdAt?: string | undefined;
}

/** Whether a live workload has pods that lack its present template. */
export function hasOutdatedPods(live: KubeObject): boolean {
  const status = (...keys: string[]): number =>
    Math.max(...keys.map((key) => numberAt(live, 'status', key) ?? 0));
  return status('updatedReplicas', 'updatedNumberScheduled') < status('replicas', 'currentNumberScheduled');
}
