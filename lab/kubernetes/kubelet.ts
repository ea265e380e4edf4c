import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeApi } from './api.ts';

const RETRY_MS = 250;

interface Pod {
  metadata: { namespace: string; name: string; uid: string; deletionTimestamp?: string };
  spec: {
    containers: { name: string; image: string }[];
    restartPolicy: string;
    nodeName?: string;
    affinity?: {
      nodeAffinity?: {
        requiredDuringSchedulingIgnoredDuringExecution?: {
          nodeSelectorTerms: { matchFields?: { values: string[] }[] }[];
        };
      };
    };
  };
  status: { phase: string; containerStatuses?: unknown[] };
}

/** An image, or a whole namespace. */
type Withheld = string | { namespace: string };

export interface Kubelet {
  /** New pods that match stay Pending, as in a bad release, until the result is called. They wait for `reason`. */
  withhold: (what: Withheld, reason?: string) => () => void;
  /** From now on, the pods of Jobs succeed as soon as they start. */
  completeJobs: () => void;
  /** From now on, pods that ask for no node are bound to this one. Only a bound pod is an endpoint of a Service. */
  scheduleOn: (node: string) => void;
  stop: () => Promise<void>;
}

/** Runs no containers: it only reports pods as ready or gone, which lets the real controllers finish a rollout. */
export function startKubelet(api: KubeApi): Kubelet {
  const withheld = new Map<Withheld, string | undefined>();
  const waiting = new Map<string, Pod>();
  let isStopped = false;
  let defaultNode: string | undefined;
  let completesJobs = false;
  let watch = new AbortController();

  const holdOn = ({ metadata, spec }: Pod): [Withheld, string | undefined] | undefined =>
    [...withheld].find(([what]) =>
      typeof what === 'string'
        ? spec.containers.some(({ image }) => image === what)
        : what.namespace === metadata.namespace,
    );

  async function step(pod: Pod): Promise<unknown> {
    const { metadata, spec, status } = pod;
    if (metadata.deletionTimestamp) return spec.nodeName && finishDeleting(api, pod);
    const node = spec.nodeName ? undefined : (pinnedNodeOf(pod) ?? defaultNode);
    if (node) return bind(api, pod, node);
    if (status.phase !== 'Pending') return undefined;
    const hold = holdOn(pod);
    if (!hold)
      return completesJobs && spec.restartPolicy !== 'Always' ? markSucceeded(api, pod) : markReady(api, pod);
    waiting.set(metadata.uid, pod);
    return hold[1] && !status.containerStatuses && markWaiting(api, pod, hold[1]);
  }

  function tend(pod: Pod): void {
    waiting.delete(pod.metadata.uid);
    step(pod).catch((error: unknown) => {
      // A pod that has gone or moved on has a later event of its own.
      if (!/"code":\s*(?:404|409|422)/.test(String(error))) watch.abort();
    });
  }

  async function tendPods(): Promise<void> {
    watch = new AbortController();
    for await (const { type, object } of api.watch<Pod>('/api/v1/pods', watch.signal)) {
      if (type === 'ADDED' || type === 'MODIFIED') tend(object);
      else if (type === 'DELETED') waiting.delete(object.metadata.uid);
    }
  }

  // A new watch lists every pod again, so any failure is mended by starting over.
  async function run(): Promise<void> {
    for (;;) {
      await tendPods().catch(() => {});
      watch.abort();
      if (!isStopped) await sleep(RETRY_MS);
      if (isStopped) return;
    }
  }
  const running = run();

  return {
    withhold(what: Withheld, reason?: string): () => void {
      withheld.set(what, reason);
      return () => {
        withheld.delete(what);
        Array.from(waiting.values()).forEach(tend);
      };
    },
    completeJobs: () => void (completesJobs = true),
    scheduleOn: (node: string) => void (defaultNode = node),
    stop(): Promise<void> {
      isStopped = true;
      watch.abort();
      return running;
    },
  };
}

/** A node for DaemonSets to run on. Other pods need none here. */
export async function addNode(api: KubeApi, name: string, labels: object = {}): Promise<void> {
  await api.create('/api/v1/nodes', { metadata: { name, labels } });
  // Admission taints a new node as not ready.
  await api.patch(`/api/v1/nodes/${name}`, { spec: { taints: null } });
}

function pathOf({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

/** A DaemonSet names each pod's node in its affinity, and leaves the binding to the scheduler. */
function pinnedNodeOf({ spec }: Pod): string | undefined {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values[0];
}

function bind(api: KubeApi, pod: Pod, name: string): Promise<unknown> {
  return api.create(`${pathOf(pod)}/binding`, { metadata: { name: pod.metadata.name }, target: { name } });
}

function finishDeleting(api: KubeApi, pod: Pod): Promise<unknown> {
  return api.delete(pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } });
}

function markWaiting(api: KubeApi, pod: Pod, reason: string): Promise<unknown> {
  const containerStatuses = pod.spec.containers.map(({ name, image }) => ({
    name,
    image,
    imageID: '',
    ready: false,
    restartCount: 0,
    state: { waiting: { reason } },
  }));
  return api.patch(`${pathOf(pod)}/status`, {
    metadata: { uid: pod.metadata.uid },
    status: { containerStatuses },
  });
}

function markSucceeded(api: KubeApi, pod: Pod): Promise<unknown> {
  return api.patch(`${pathOf(pod)}/status`, { status: { phase: 'Succeeded' } });
}

function markReady(api: KubeApi, pod: Pod): Promise<unknown> {
  const { metadata, spec } = pod;
  const now = new Date().toISOString();
  const status = {
    phase: 'Running',
    // A pod with no address is no endpoint of a Service. Nothing is ever sent to it.
    podIP: `10.${Buffer.from(metadata.uid.slice(0, 6), 'hex').join('.')}`,
    startTime: now,
    conditions: ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => ({
      type,
      status: 'True',
      lastTransitionTime: now,
    })),
    containerStatuses: spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: '',
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: now } },
    })),
  };
  // A StatefulSet's next pod has the same name.
  return api.patch(`${pathOf(pod)}/status`, { metadata: { uid: metadata.uid }, status });
}
