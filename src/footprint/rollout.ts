import { type Json, numberAt, stringAt, valueAt } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';

export interface Rollout {
  replaced: number;
  /** The fewest pods that the controller keeps available; null where its strategy does not say. */
  floor: number | null;
}

/** How a controller replaces the pods of a workload that goes from `from` to `to` pods with a new template. */
export function rolloutOf(workload: KubeObject, from: number, to: number): Rollout {
  const kept = Math.min(from, to);
  const untouched = { replaced: 0, floor: kept };
  const strategy = valueAt(workload, 'spec', 'strategy') ?? valueAt(workload, 'spec', 'updateStrategy');
  const setting = (key: string): Json | undefined => valueAt(strategy, 'rollingUpdate', key);
  if (valueAt(workload, 'spec', 'paused') === true || stringAt(strategy, 'type') === 'OnDelete')
    return untouched;

  switch (workload.kind) {
    case 'Deployment': {
      if (stringAt(strategy, 'type') === 'Recreate') return { replaced: kept, floor: 0 };
      const surge = amountOf(setting('maxSurge') ?? '25%', to, Math.ceil);
      const unavailable = amountOf(setting('maxUnavailable') ?? '25%', to, Math.floor);
      return {
        replaced: kept,
        floor: Math.max(0, to - (surge === 0 ? Math.max(unavailable, 1) : unavailable)),
      };
    }
    case 'StatefulSet': {
      const replaced = Math.max(0, kept - (numberAt(strategy, 'rollingUpdate', 'partition') ?? 0));
      const unavailable = amountOf(setting('maxUnavailable') ?? 1, to, Math.ceil);
      // In order, new pods are ready before any old one goes; in parallel, they may not be.
      const pool = valueAt(workload, 'spec', 'podManagementPolicy') === 'Parallel' ? kept : to;
      return { replaced, floor: pool - Math.min(unavailable, replaced) };
    }
    case 'DaemonSet':
      return {
        replaced: kept,
        floor: Math.max(0, kept - amountOf(setting('maxUnavailable') ?? 1, to, Math.ceil)),
      };
    case 'Rollout':
      return { replaced: kept, floor: null };
    case 'Pod':
    case 'Job':
      return { replaced: kept, floor: 0 };
    default:
      // A bare ReplicaSet, like a CronJob, uses its new template only for pods that it makes later.
      return untouched;
  }
}

function amountOf(value: Json, total: number, round: (amount: number) => number): number {
  if (typeof value === 'number') return value;
  return typeof value === 'string' ? round((Number.parseInt(value, 10) * total) / 100) || 0 : 0;
}
