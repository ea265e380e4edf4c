export const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';

export interface Application {
  metadata: { name: string; annotations?: Record<string, string> };
  spec: { source: { path: string } };
  status?: {
    sync?: { status: string; revision?: string };
    health?: { status: string };
    operationState?: { phase: string; message?: string };
    conditions?: { message: string }[];
  };
}

export function isSyncedTo({ status }: Application, commit: string): boolean {
  const isBusy = status?.operationState?.phase === 'Running';
  return status?.sync?.status === 'Synced' && status.sync.revision === commit && !isBusy;
}
