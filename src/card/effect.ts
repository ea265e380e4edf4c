import { destroyed, type Facts, type ObjectFact, type WorkloadFact } from '../model/facts.ts';
import { describeObject, pathName } from '../model/object.ts';
import { describeController } from '../model/target.ts';
import { count, listed, plural, quoted } from '../model/words.ts';

/** The size of the change in a few sentences, what cannot be undone first. */
export function effectOf(facts: Facts): string[] {
  const { objects, workloads, undo, dependents, targets } = facts;
  if (objects.length === 0) return facts.unknown.length === 0 ? ['Nothing that is deployed changes.'] : [];
  const staying = objects.filter(({ stays, superseded }) => stays && !superseded);
  const stranded = dependents.filter((one) => one.stranded);
  const stale = dependents.filter(
    ({ relation, restartedBy, of, kind }) =>
      relation === 'reads' &&
      restartedBy === null &&
      !kind.endsWith('Job') &&
      /^(?:ConfigMap|Secret)$/.test(of.kind),
  );
  const manual = targets.flatMap(({ appliedBy }) =>
    appliedBy && !appliedBy.automatic ? describeController(appliedBy) : [],
  );
  const sentence = (items: string[], say: (all: string) => string): string[] =>
    items.length > 0 ? [say(listed([...new Set(items)], 3))] : [];
  return [
    ...(undo.kind === 'irreversible' ? [`Cannot be undone: ${listed(undo.losses, 2)}.`] : []),
    ...destruction(facts),
    ...sentence(staying.map(describeObject), (all) => `Leaves ${all} in the cluster, since pruning is off.`),
    podsOf(facts),
    ...availabilityOf(workloads),
    ...sentence(
      workloads.flatMap((workload) => driftOf(workload, facts)),
      (all) => `The sync overwrites ${all}.`,
    ),
    ...sentence(
      stranded.filter(({ kind }) => kind === 'Service').map(describeObject),
      (all) => `Leaves ${all} with no pods.`,
    ),
    ...sentence(
      stranded.filter(({ kind }) => kind !== 'Service').map(describeObject),
      (all) => `Leaves ${all} with no backend.`,
    ),
    ...sentence(
      stale.map((one) => quoted(pathName(one))),
      (all) => `Running pods of ${all} keep the old value.`,
    ),
    ...sentence(manual, (all) => `Nothing happens until someone acts on ${all}.`),
  ];
}

function destruction(facts: Facts): string[] {
  const all = destroyed(facts);
  const sentence = (verb: string, some: ObjectFact[]): string[] =>
    some.length > 0 ? [`${verb} ${listed(some.map(withContents), 3)}.`] : [];
  return [
    ...sentence(
      'Deletes',
      all.filter(({ action }) => action === 'delete'),
    ),
    ...sentence(
      'Recreates',
      all.filter(({ action }) => action === 'replace'),
    ),
  ];
}

export function withContents(object: ObjectFact): string {
  const contents = object.takesAlong.map(
    ({ kind, count: amount }) => `${amount} ${amount === 1 ? kind : plural(kind)}`,
  );
  return `${describeObject(object)}${contents.length > 0 ? ` (with ${listed(contents, 6)})` : ''}`;
}

function driftOf(workload: WorkloadFact, { drift }: Facts): string[] {
  const own = drift.filter(
    (one) => one.overwritten && one.live !== null && describeObject(one) === describeObject(workload),
  );
  const name = quoted(pathName(workload));
  return own.map(({ path, git, live }) =>
    path === 'spec.replicas'
      ? `the live count of ${name} (${live}; Git says ${git})`
      : `the live image of ${name}`,
  );
}

function podsOf({ workloads, affectedPods }: Facts): string {
  const total = (key: keyof WorkloadFact['pods']): number =>
    workloads.reduce((sum, { pods }) => sum + (pods[key] ?? 0), 0);
  const moving = workloads.filter(({ pods }) => pods.replaced || pods.added || pods.removed);
  const only = moving.length === 1 ? moving[0] : undefined;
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
  const spread = only ? '' : ` across ${count(moving.length, 'workload')}`;
  const sentence = `${listed(parts)}${size}${spread}${affectedPods === null ? '; more were not counted' : ''}.`;
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

function templateOf({ rollback, revision }: WorkloadFact): string {
  if (rollback) return ` with revision ${revision.to}'s template (as revision ${rollback.becomes})`;
  return revision.to === null || revision.to === revision.from ? '' : ` (as revision ${revision.to})`;
}

function availabilityOf(workloads: readonly WorkloadFact[]): string[] {
  const disturbed = workloads.filter(
    ({ pods, replicas, kind }) => (pods.replaced || pods.removed) && replicas.to !== 0 && kind !== 'Job',
  );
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
  return [
    least > 0
      ? `At least ${least} ${least === 1 ? 'stays' : 'stay'} available.`
      : 'None may be available meanwhile.',
  ];
}
