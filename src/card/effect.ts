import type { Facts, WorkloadFact } from '../model/facts.ts';
import { describeObject } from '../model/object.ts';
import { count, listed } from '../model/words.ts';

/** The size of the change in a sentence or two, with deletions first. */
export function effectOf(facts: Facts): string[] {
  const { objects, workloads } = facts;
  if (objects.length === 0) return facts.unknown.length === 0 ? ['Nothing that is deployed changes.'] : [];
  const deleted = objects.filter(({ action, stays }) => action === 'delete' && !stays);
  const staying = objects.filter(({ stays }) => stays);
  return [
    ...(deleted.length > 0 ? [`Deletes ${listed(deleted.map(describeObject), 3)}.`] : []),
    ...(staying.length > 0
      ? [`Leaves ${listed(staying.map(describeObject), 3)} in the cluster, since pruning is off.`]
      : []),
    podsOf(facts),
    ...availabilityOf(workloads),
  ];
}

function podsOf({ workloads, affectedPods }: Facts): string {
  const total = (key: keyof WorkloadFact['pods']): number =>
    workloads.reduce((sum, { pods }) => sum + (pods[key] ?? 0), 0);
  const only = workloads.length === 1 ? workloads[0] : undefined;
  const parts = [
    ...(total('replaced') > 0
      ? [`replaces ${count(total('replaced'), 'pod')}${only ? templateOf(only) : ''}`]
      : []),
    ...(total('added') > 0 ? [`adds ${count(total('added'), 'pod')}`] : []),
    ...(total('removed') > 0 ? [`removes ${count(total('removed'), 'pod')}`] : []),
  ];
  if (parts.length === 0)
    return affectedPods === null ? 'Its pods were not counted.' : 'No pods are replaced, added or removed.';
  const size =
    only && only.replicas.from !== only.replicas.to ? ` (${only.replicas.from} → ${only.replicas.to})` : '';
  const spread = only ? '' : ` across ${count(workloads.length, 'workload')}`;
  const sentence = `${listed(parts)}${size}${spread}${affectedPods === null ? '; more were not counted' : ''}.`;
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

function templateOf({ rollback, revision }: WorkloadFact): string {
  if (rollback) return ` with revision ${revision.to}'s template (as revision ${rollback.becomes})`;
  return revision.to === null ? '' : ` (as revision ${revision.to})`;
}

function availabilityOf(workloads: readonly WorkloadFact[]): string[] {
  const disturbed = workloads.filter(({ pods }) => pods.replaced || pods.removed);
  if (disturbed.length === 0 || disturbed.some(({ minAvailable }) => minAvailable === null)) return [];
  const least = disturbed.reduce((fewest, { minAvailable }) => Math.min(fewest, minAvailable ?? 0), Infinity);
  if (disturbed.length > 1) {
    const dark = disturbed.filter(({ minAvailable }) => minAvailable === 0);
    return [
      least > 0
        ? `Each keeps at least ${least} available.`
        : `${listed(dark.map(describeObject), 3)} may have no pod available.`,
    ];
  }
  if (least > 0) return [`At least ${least} ${least === 1 ? 'stays' : 'stay'} available.`];
  return [disturbed[0]?.replicas.to === 0 ? 'None is left.' : 'None may be available meanwhile.'];
}
