import { listAt, numberAt, objectAt, stringAt } from '../util/json.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { hasOutdatedPods, type Revision, type RunningPod, workloadKindOf } from '../kube/workload.ts';

const HASH_LABELS = ['pod-template-hash', 'rollouts-pod-template-hash', 'controller-revision-hash'];

/** Newest first. `list` gives the objects of a type that the workload's selector matches. */
export async function revisionsOf(
  live: KubeObject,
  list: (type: Pick<KubeObject, 'apiVersion' | 'kind'>) => Promise<KubeObject[]>,
): Promise<Revision[]> {
  const kind = workloadKindOf(live)?.history;
  if (!kind) return [];
  const [history, pods] = await Promise.all([
    list({ apiVersion: 'apps/v1', kind }),
    hasOutdatedPods(live) ? list({ apiVersion: 'v1', kind: 'Pod' }) : undefined,
  ]);
  return history
    .filter((kept) => isOwnedBy(kept, live))
    .flatMap((kept) => revisionOf(kept, pods && podsOf(kept, live, pods)))
    .toSorted((a, b) => b.number - a.number);
}

function isOwnedBy({ metadata }: KubeObject, owner: KubeObject): boolean {
  return listAt(metadata, 'ownerReferences').some((one) => stringAt(one, 'uid') === owner.metadata.uid);
}

function podsOf(kept: KubeObject, live: KubeObject, pods: KubeObject[]): RunningPod[] {
  // A StatefulSet labels its pods with the revision's whole name, and the others with its last part.
  const isLabelled = ({ metadata }: KubeObject): boolean =>
    HASH_LABELS.some((label) => `-${refOf(kept).name}`.endsWith(`-${stringAt(metadata, 'labels', label)}`));
  return pods
    .filter((pod) => (isOwnedBy(pod, kept) || isOwnedBy(pod, live)) && isLabelled(pod))
    .filter((pod) => !pod.metadata.deletionTimestamp && stringAt(pod, 'status', 'phase') !== 'Failed')
    .map((pod) => ({
      name: refOf(pod).name,
      isReady: listAt(pod, 'status', 'conditions').some(
        (condition) => stringAt(condition, 'type') === 'Ready' && stringAt(condition, 'status') === 'True',
      ),
    }));
}

function revisionOf(kept: KubeObject, pods: RunningPod[] | undefined): Revision[] {
  const annotations = objectAt(kept.metadata, 'annotations');
  const number = Number(
    numberAt(kept, 'revision') ??
      annotations?.['deployment.kubernetes.io/revision'] ??
      annotations?.['rollout.argoproj.io/revision'],
  );
  const { $patch: _directive, ...template } =
    objectAt(kept, 'spec', 'template') ?? objectAt(kept, 'data', 'spec', 'template') ?? {};
  const startedAt = annotations?.['deployment.kubernetes.io/revision-history']
    ? undefined
    : stringAt(kept.metadata, 'creationTimestamp');
  return Number.isInteger(number) ? [{ number, template, startedAt, pods }] : [];
}
