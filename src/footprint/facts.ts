import {
  type Basis,
  type Facts,
  type Failure,
  type Gap,
  type ObjectFact,
  podsAffected,
  type TargetFact,
  type WorkloadFact,
} from '../model/facts.ts';
import { describeObject, type ObjectRef } from '../model/object.ts';
import type { ObservedTarget } from '../model/observation.ts';
import type { Target } from '../model/target.ts';
import { compareText, distinct, quoted } from '../model/words.ts';
import { controllerGaps } from './controller.ts';
import { objectFact } from './object.ts';
import { workloadFact } from './workload.ts';

export interface Findings {
  basis: Basis;
  measuredAt: string;
  files?: string[];
  /** Absent where nothing was measured, which is not the same as nothing changing. */
  observed?: ObservedTarget[];
  /** Parts that change, but whose objects cannot be seen. */
  opaque?: (Gap & { target: Target })[];
  gaps?: Gap[];
  failures?: Failure[];
}

export function factsOf({
  basis,
  measuredAt,
  files = [],
  observed,
  opaque = [],
  gaps = [],
  failures = [],
}: Findings): Facts {
  const changed = (observed ?? []).filter(({ observations }) => observations.length > 0);
  const measured = changed
    .flatMap((target) =>
      target.observations.map((seen) => ({ seen, target, fact: objectFact(seen, target) })),
    )
    .toSorted((a, b) => compareText(sortKey(a.fact), sortKey(b.fact)));
  const objects = measured.map(({ fact }) => fact);
  const workloads = measured.flatMap(({ seen, target, fact }) =>
    fact.stays ? [] : (workloadFact(seen, target) ?? []),
  );
  const uncounted = workloads.filter(({ pods }) => pods.replaced === null);
  const unavailable = [...failures, ...clusterFailures(objects)];
  const isWhole = observed !== undefined && failures.length === 0 && opaque.length === 0;
  const touched = [
    ...changed.filter(({ observations }) => observations.some(({ isCarrier }) => !isCarrier)),
    ...opaque,
  ].map(({ target }) => target);
  return {
    basis,
    measuredAt,
    files,
    targets: [...new Map(touched.map(targetFact).map((fact) => [JSON.stringify(fact), fact])).values()],
    objects,
    workloads,
    affectedPods:
      isWhole && uncounted.length === 0
        ? workloads.reduce((total, one) => total + podsAffected(one), 0)
        : null,
    terraform: [],
    scope: scopeOf(
      objects,
      touched,
      opaque.flatMap(({ target }) => target.namespace ?? []),
    ),
    undo: { kind: isWhole && gaps.length === 0 && objects.every(isPlainlyReversible) ? 'reversible' : null },
    dependents: [],
    timing: null,
    cost: costOf(objects, workloads, isWhole && gaps.length === 0),
    unknown: [
      ...objects.flatMap((object) =>
        object.dryRun === 'deferred' ? [gapFor(object, object.note ?? '')] : [],
      ),
      ...(basis === 'dry-run'
        ? uncounted.map((workload) => gapFor(workload, 'the number of its pods cannot be predicted'))
        : []),
      ...changed.flatMap(controllerGaps),
      ...opaque.map(({ subject, reason }) => ({ subject, reason })),
      ...gaps,
    ],
    unavailable,
  };
}

function sortKey({ target, namespace, kind, name }: ObjectFact): string {
  return [target, namespace, kind, name].join('\0');
}

function gapFor(object: ObjectRef, reason: string): Gap {
  return { subject: describeObject(object), reason };
}

function targetFact({ name, environment, controller }: Target): TargetFact {
  return {
    name,
    environment,
    appliedBy: controller && {
      kind: controller.kind,
      name: controller.name,
      automatic: controller.automatic,
    },
  };
}

export function clusterFailure(target: string, reason: string): Failure {
  return {
    subject: `The cluster of target ${quoted(target)}`,
    reason,
    remedy: 'Restore access to the cluster, then try again.',
  };
}

/** One outage is one failure, however many objects it hid. */
function clusterFailures(objects: readonly ObjectFact[]): Failure[] {
  const failed = objects.filter(({ dryRun }) => dryRun === 'unavailable');
  return [
    ...new Map(
      failed.map(({ target, note }) => [`${target}\0${note}`, clusterFailure(target, note ?? '')]),
    ).values(),
  ];
}

function scopeOf(
  objects: readonly ObjectFact[],
  targets: readonly Target[],
  unseen: string[],
): Facts['scope'] {
  const own = objects.filter(({ carrier }) => !carrier);
  const namespaces = distinct([
    ...unseen,
    ...own.flatMap(({ kind, namespace, name }) => namespace ?? (kind === 'Namespace' ? name : [])),
  ]);
  const environments = distinct(targets.flatMap(({ environment }) => environment ?? []));
  return {
    namespaces,
    environments,
    crossNamespace: namespaces.length > 1,
    production: environments.some((environment) =>
      /(?<!\b(?:non|pre)[-_]?)\b(?:prod|production|prd)\b/i.test(environment),
    ),
  };
}

// Scaling a StatefulSet down can delete its claims.
function isPlainlyReversible({ kind, aspects }: ObjectFact): boolean {
  return !aspects.includes('other') && !(kind === 'StatefulSet' && aspects.includes('replicas'));
}

/** Only a change that keeps every size is known to cost nothing. The rest is named, never counted as 0. */
function costOf(
  objects: readonly ObjectFact[],
  workloads: readonly WorkloadFact[],
  isWhole: boolean,
): Facts['cost'] {
  const resized = workloads.filter(({ pods }) => pods.added !== 0 || pods.removed !== 0);
  const unpriced = distinct(
    [...resized, ...objects.filter(({ aspects }) => aspects.includes('other'))].map(describeObject),
  );
  return { monthlyDelta: isWhole && unpriced.length === 0 ? 0 : null, unpriced };
}
