import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeApi } from './api.ts';

const RETRY_MS = 250;

interface Pod {
  metadata: { namespace: string; name: string; deletionTimestamp?: string };
  spec: { containers: { name: string; image: string }[] };
  status: { phase: string };
}

export interface Kubelet {
  /** New pods with this image stay Pending, as in a bad release, until the result is called. */
  withhold: (image: string) => () => void;
  stop: () => Promise<void>;
}

/** Runs no containers: it only reports pods as ready, which lets the real controllers finish a rollout. */
export function startKubelet(api: KubeApi): Kubelet {
  const withheld = new Set<string>();
  let isStopped = false;
  let watch = new AbortController();

  const shouldStart = ({ metadata, spec, status }: Pod): boolean =>
    status.phase === 'Pending' &&
    !metadata.deletionTimestamp &&
    !spec.containers.some(({ image }) => withheld.has(image));

  async function startPods(): Promise<void> {
    watch = new AbortController();
    for await (const { type, object } of api.watch<Pod>('/api/v1/pods', watch.signal)) {
      if ((type === 'ADDED' || type === 'MODIFIED') && shouldStart(object)) await markReady(api, object);
    }
  }

  // A new watch lists every pod again, so any failure is mended by starting over.
  async function run(): Promise<void> {
    for (;;) {
      await startPods().catch(() => {});
      watch.abort();
      if (!isStopped) await sleep(RETRY_MS);
      if (isStopped) return;
    }
  }
  const running = run();

  return {
    withhold(image: string): () => void {
      withheld.add(image);
      return () => {
        withheld.delete(image);
        watch.abort();
      };
    },
    stop(): Promise<void> {
      isStopped = true;
      watch.abort();
      return running;
    },
  };
}

function markReady(api: KubeApi, { metadata, spec }: Pod): Promise<unknown> {
  const now = new Date().toISOString();
  const status = {
    phase: 'Running',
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
  return api.patch(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, { status });
}
