import type { Facts, ObjectFact, TargetFact, WorkloadFact } from '../model/facts.ts';
import { describeObject, pathName } from '../model/object.ts';
import { describeController } from '../model/target.ts';
import { count, listed, quoted } from '../model/words.ts';

export interface Row {
  label: string;
  lines: string[];
}

/** Facts alone: these rows are the same under every policy. Rows with nothing to say are left out. */
export function factRows(facts: Facts): Row[] {
  const { objects } = facts;
  const measured: Row[] = [
    { label: 'Scope', lines: [scopeOf(facts)] },
    {
      label: 'Deletes',
      lines: objects.filter(({ action, stays }) => action === 'delete' && !stays).map(describeObject),
    },
    { label: 'Workloads', lines: facts.workloads.map(workloadLine) },
    {
      label: 'Undo',
      lines: [
        facts.undo.kind === 'reversible' ? 'reverting the commit undoes it; no data is lost' : 'not assessed',
      ],
    },
    { label: 'Cost', lines: [facts.cost.monthlyDelta === 0 ? 'no change' : 'not priced'] },
    { label: 'Dry-run', lines: [dryRunOf(objects)] },
    { label: 'On merge', lines: facts.targets.map(deliveryOf) },
  ];
  const files = { label: 'Files', lines: facts.files.map(quoted) };
  const unknown = {
    label: 'Unknown',
    lines: [...facts.unavailable, ...facts.unknown].map(({ subject, reason }) => `${subject}: ${reason}`),
  };
  return [...(objects.length > 0 ? measured : []), files, unknown].filter(({ lines }) => lines.length > 0);
}

function scopeOf({ objects, scope }: Facts): string {
  const kinds = [...Map.groupBy(objects, ({ kind }) => kind)].map(
    ([kind, all]) => `${all.length} ${all.length > 1 ? plural(kind) : kind}`,
  );
  const { namespaces, environments } = scope;
  const where =
    namespaces.length === 0
      ? 'cluster-wide'
      : `in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listed(namespaces.map(quoted))}`;
  return `${listed(kinds, 6)} ${where}${environments.length > 0 ? ` (${listed(environments)})` : ''}`;
}

function plural(kind: string): string {
  return kind
    .replace(/(?<![aeiou])y$/, 'ie')
    .replace(/ss$/, 'sse')
    .replace(/(?<!s)$/, 's');
}

function workloadLine(workload: WorkloadFact): string {
  const { replicas, revision, images } = workload;
  const parts = [
    ...(replicas.from === null && replicas.to === null
      ? []
      : [`${workload.scalable ? 'replicas' : 'pods'} ${replicas.from ?? '?'} → ${replicas.to ?? '?'}`]),
    ...(revision.from !== null && revision.to !== null && revision.from !== revision.to
      ? [`revision ${revision.from} → ${revision.to}`]
      : []),
    ...images.map(({ from, to }) => `image ${imageChange(from, to ?? '')}`),
  ];
  return `${quoted(pathName(workload))}: ${parts.join('; ') || workload.kind}`;
}

/** The registry and path are left out where they do not change. */
function imageChange(from: string | null, to: string): string {
  if (from === null) return quoted(to);
  const folder = to.slice(0, to.lastIndexOf('/') + 1);
  const start = from.slice(0, from.lastIndexOf('/') + 1) === folder ? folder.length : 0;
  return `${quoted(from.slice(start))} → ${quoted(to.slice(start))}`;
}

function dryRunOf(objects: readonly ObjectFact[]): string {
  const outcomes = Map.groupBy(objects, ({ dryRun }) => dryRun);
  const order = ['rejected', 'unavailable', 'deferred', 'not-run', 'passed'] as const;
  const present = order.filter((outcome) => outcomes.has(outcome));
  if (outcomes.get('not-run')?.length === objects.length) return 'not run yet';
  if (present.length === 1) return `${present.join('')}, ${objects.length} of ${objects.length}`;
  return `of ${count(objects.length, 'object')}: ${present.map((outcome) => `${outcomes.get(outcome)?.length} ${outcome.replace('-', ' ')}`).join(', ')}`;
}

function deliveryOf({ name, appliedBy }: TargetFact): string {
  if (!appliedBy) return `Proviso does not know what applies target ${quoted(name)}`;
  const application = describeController(appliedBy);
  return appliedBy.automatic
    ? `${application} syncs automatically`
    : `nothing happens until someone ${appliedBy.kind === 'Application' ? 'syncs' : 'resumes'} ${application}`;
}
