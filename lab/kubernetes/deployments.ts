export interface Deployment {
  metadata: { namespace: string; name: string; generation: number; annotations?: Record<string, string> };
  spec: { replicas: number; template: { spec: { containers: { image: string }[] } } };
  status: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    readyReplicas?: number;
  };
}

export const ALL_DEPLOYMENTS = '/apis/apps/v1/deployments';

export function revisionOf({ metadata }: Deployment): number {
  return Number(metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0);
}

export function isRolledOut({ metadata, spec, status }: Deployment): boolean {
  const counts = [status.replicas, status.updatedReplicas, status.readyReplicas];
  return status.observedGeneration === metadata.generation && counts.every((n = 0) => n === spec.replicas);
}
