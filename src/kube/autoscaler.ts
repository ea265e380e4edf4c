import { numberAt, stringAt, valueAt } from '../util/json.ts';
import type { KubeObject } from './object.ts';

export function scaleTargetOf(autoscaler: KubeObject): { kind: string; name: string } {
  const reference = valueAt(autoscaler, 'spec', 'scaleTargetRef');
  return { kind: stringAt(reference, 'kind') ?? 'Deployment', name: stringAt(reference, 'name') ?? '' };
}

/** What an autoscaler scales, by its name alone. */
export function scaledBy(autoscaler: KubeObject): KubeObject {
  const { kind, name } = scaleTargetOf(autoscaler);
  const apiVersion =
    stringAt(autoscaler, 'spec', 'scaleTargetRef', 'apiVersion') ??
    (kind === 'Rollout' ? 'argoproj.io/v1alpha1' : 'apps/v1');
  return { apiVersion, kind, metadata: { namespace: autoscaler.metadata.namespace, name } };
}

/** The keys of `spec` that hold an autoscaler's bounds. */
export function boundKeysOf({ kind }: KubeObject): { min: string; max: string } {
  return kind === 'ScaledObject'
    ? { min: 'minReplicaCount', max: 'maxReplicaCount' }
    : { min: 'minReplicas', max: 'maxReplicas' };
}

/** The bounds that a HorizontalPodAutoscaler or a KEDA ScaledObject has, or gets by default. */
export function boundsOf(autoscaler: KubeObject): { min: number; max: number } {
  const keys = boundKeysOf(autoscaler);
  return {
    min: numberAt(autoscaler, 'spec', keys.min) ?? Number(autoscaler.kind !== 'ScaledObject'),
    max: numberAt(autoscaler, 'spec', keys.max) ?? 100,
  };
}
