import { type Json, numberAt, stringAt, valueAt } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';

export interface Rollout {
  replaced: number;
  /** Pods that keep the old template until someone resumes the rollout or deletes them. */
  heldBack: number;
  /** The fewest pods that the controller keeps available; null where its strategy does not say. */
  floor: number | null;
  /** How many pods it may run beyond the wanted number, and how many it may take down before any new one is up. */
  surge: number;
  unavailable: number;
}

/** How a controller replaces the pods of a workload that goes from `from` to `to` pods with a new template. */
export function rolloutOf(workload: KubeObject, from: number, to: number): Rollout {
  const kept = Math.min(from, to);
  const untouched = { replaced: 0, heldBack: 0, floor: kept, surge: 0, unavailable: 0 };
  const strategy = valueAt(workload, 'spec', 'strategy') ?? valueAt(workload, 'spec', 'updateStrategy');
  const setting = (key: string): Json | undefined => valueAt(strategy, 'rollingUpdate', key);
  const rolling = (surge: number, unavailable: number): Rollout => ({
    ...untouched,
    replaced: kept,
    floor: Math.max(0, to - unavailable),
    surge,
    unavailable,
  });
  if (valueAt(workload, 'spec', 'paused') === true) return { ...untouched, heldBack: to };
  if (stringAt(strategy, 'type') === 'OnDelete') return { ...untouched, heldBack: kept };

  switch (workload.kind) {
    case 'Deployment': {
      if (stringAt(strategy, 'type') === 'Recreate') return rolling(0, to);
      const surge = amountOf(setting('maxSurge') ?? '25%', to, Math.ceil);
      const unavailable = amountOf(setting('maxUnavailable') ?? '25%', to, Math.floor);
      return rolling(surge, surge === 0 ? Math.max(unavailable, 1) : unavailable);
    }
    case 'StatefulSet': {
      const replaced = Math.max(0, kept - (numberAt(strategy, 'rollingUpdate', 'partition') ?? 0));
      const unavailable = Math.min(replaced, amountOf(setting('maxUnavailable') ?? 1, to, Math.ceil));
      // It updates from the highest ordinal down, and waits for each pod above to be ready, new ones included.
      return { ...rolling(0, unavailable), replaced, heldBack: kept - replaced };
    }
    case 'DaemonSet': {
      const surge = amountOf(setting('maxSurge') ?? 0, to, Math.ceil);
      return rolling(
        surge,
        surge > 0 ? 0 : Math.max(1, amountOf(setting('maxUnavailable') ?? 1, to, Math.ceil)),
      );
    }
    case 'Rollout':
      return { ...rolling(1, 0), floor: null };
    case 'Pod':
    case 'Job':
      return rolling(0, to);
    default:
      // A bare ReplicaSet, like a CronJob, uses its new template only for pods that it makes later.
      return { ...untouched, heldBack: kept };
  }
}

function amountOf(value: Json, total: number, round: (amount: number) => number): number {
  if (typeof value === 'number') return value;
  return typeof value === 'string' ? round((Number.parseInt(value, 10) * total) / 100) || 0 : 0;
}
