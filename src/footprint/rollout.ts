import { type Json, numberAt, stringAt, valueAt } from '../util/json.ts';
import type { KubeObject } from '../kube/object.ts';
import type { RunningPod } from '../kube/workload.ts';

export interface Rollout {
  /** The pods that it starts from. One that is under way has its surge too. */
  running: number;
  replaced: number;
  /** Pods that keep the old template until someone resumes the rollout or deletes them. */
  heldBack: number;
  /** The fewest pods that the controller keeps available; null where its strategy does not say. */
  floor: number | null;
  /** How many pods it may take down before any new one is up. */
  unavailable: number;
}

export interface Start {
  from: number;
  to: number;
  available?: number | null;
  /** Known only where an earlier rollout is unfinished. Otherwise every pod is outdated. */
  pods?: { updated: RunningPod[]; outdated: RunningPod[] } | undefined;
}

/** How a controller replaces the pods of a workload that goes from `from` to `to` pods with a new template. */
export function rolloutOf(workload: KubeObject, start: Start): Rollout {
  const { from, to, pods } = start;
  const strategy = strategyOf(workload);
  const setting = (key: string): Json | undefined => valueAt(strategy, 'rollingUpdate', key);
  const held = (size: number): Rollout => ({
    running: from,
    replaced: 0,
    heldBack: Math.max(0, size - (pods?.updated.length ?? 0)),
    floor: Math.min(from, to),
    unavailable: 0,
  });
  if (isPaused(workload)) return held(to);
  if (stringAt(strategy, 'type') === 'OnDelete') return held(Math.min(from, to));

  switch (workload.kind) {
    case 'Deployment': {
      if (stringAt(strategy, 'type') === 'Recreate') return rolling(start, to);
      const surge = amountOf(setting('maxSurge') ?? '25%', to, Math.ceil);
      const unavailable = amountOf(setting('maxUnavailable') ?? '25%', to, Math.floor);
      return rolling(start, surge === 0 ? Math.max(unavailable, 1) : unavailable);
    }
    case 'StatefulSet':
      return byOrdinal(workload, start);
    case 'DaemonSet': {
      const surges = amountOf(setting('maxSurge') ?? 0, to, Math.ceil) > 0;
      return rolling(
        start,
        surges ? 0 : Math.max(1, amountOf(setting('maxUnavailable') ?? 1, to, Math.ceil)),
      );
    }
    case 'Rollout':
      return { ...rolling(start, 0), floor: null };
    case 'Pod':
    case 'Job':
      return allAtOnce(start);
    default:
      // A bare ReplicaSet, like a CronJob, uses its new template only for pods that it makes later.
      return held(Math.min(from, to));
  }
}

export function allAtOnce({ from, to }: Start): Rollout {
  return rolling({ from, to }, to);
}

function strategyOf(workload: KubeObject | null | undefined): Json | undefined {
  return valueAt(workload, 'spec', 'strategy') ?? valueAt(workload, 'spec', 'updateStrategy');
}

export function isPaused(workload: KubeObject | null | undefined): boolean {
  return valueAt(workload, 'spec', 'paused') === true;
}

export function isParallel(set: KubeObject): boolean {
  return stringAt(set, 'spec', 'podManagementPolicy') === 'Parallel';
}

function rolling({ from, to, pods }: Start, unavailable: number): Rollout {
  const running = pods ? pods.updated.length + pods.outdated.length : from;
  const staying = (pods?.updated ?? [])
    .toSorted((a, b) => Number(b.isReady) - Number(a.isReady))
    .slice(0, to);
  return {
    running,
    replaced: Math.min(running, to) - staying.length,
    heldBack: 0,
    floor: Math.max(staying.filter(({ isReady }) => isReady).length, to - unavailable),
    unavailable,
  };
}

/** It updates from the highest ordinal down to its partition, and waits for each pod above to be ready. */
function byOrdinal(set: KubeObject, { from, to, available, pods }: Start): Rollout {
  const setting = (key: string): Json | undefined => valueAt(strategyOf(set), 'rollingUpdate', key);
  const first = numberAt(set, 'spec', 'ordinals', 'start') ?? 0;
  const between = (some: RunningPod[] | undefined, low: number, high: number): RunningPod[] =>
    (some ?? []).filter(({ name }) => {
      const position = Number(name.split('-').at(-1)) - first;
      return low <= position && position < high;
    });
  const partition = Math.max(0, Math.min(to, amountOf(setting('partition') ?? 0, to, Math.ceil)));
  const kept = Math.min(from, to);
  const replaced = Math.max(0, kept - partition) - between(pods?.updated, partition, kept).length;
  const unavailable = Math.min(replaced, amountOf(setting('maxUnavailable') ?? 1, to, Math.ceil));
  // In parallel it does not wait for a pod below that is down already.
  const takesReadyPod = pods
    ? between(pods.outdated, partition, kept).some(({ isReady }) => isReady)
    : replaced > 0;
  const alreadyDown = isParallel(set) && takesReadyPod ? Math.max(0, from - (available ?? from)) : 0;
  return {
    running: from,
    replaced,
    heldBack: partition - between(pods?.updated, 0, partition).length,
    floor: Math.max(0, to - unavailable - alreadyDown),
    unavailable,
  };
}

/** A count, or a percentage of `total`. */
export function amountOf(value: Json, total: number, round: (amount: number) => number): number {
  if (typeof value === 'number') return Math.max(0, Math.trunc(value));
  return typeof value === 'string' ? round((Number.parseInt(value, 10) * total) / 100) || 0 : 0;
}
