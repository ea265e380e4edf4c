import type { Dependent } from '../model/facts.ts';
import { numberAt } from '../util/json.ts';
import { identityOf, type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import { isReferable } from '../kube/references.ts';
import { isPruned } from '../kube/sync-options.ts';
import { compareText, distinct } from '../util/words.ts';
import type { RelatedObjects } from '../kube/related-objects.ts';
import type { Moved } from './movements.ts';
import { changesContent, holdsContent, restartOf, workloadsReading } from './readers.ts';
import { hostsFor, routesNaming, selectedBy, selecting } from './selection.ts';
import { autoscalerOf } from './workload-size.ts';

const RELATIONS: Record<string, Dependent['relation']> = {
  Service: 'selects',
  NetworkPolicy: 'restricts',
  PodDisruptionBudget: 'protects',
};

/** What relies on the changed objects, from Git and from the cluster. */
export function dependentsOf(parts: readonly TargetChanges[], movements: readonly Moved[]): Dependent[] {
  const moved = Map.groupBy(movements, ({ seen }) => identityOf(seen.object));
  const movementOf = (workload: KubeObject, related: RelatedObjects): Moved | undefined =>
    moved.get(identityOf(workload))?.find(({ part }) => part.related === related);
  const all = [
    ...movements.flatMap((movement) => aroundWorkload(movement, movementOf)),
    ...parts.flatMap(({ observations, target }) =>
      observations.filter(({ object }) => isPruned(target.controller, object)).flatMap(routesWithin),
    ),
    ...parts.flatMap(({ observations, related }) =>
      observations.flatMap((seen) =>
        seen.object.kind === 'Service'
          ? aroundService(seen, related, movementOf)
          : readersOf(seen, related, movementOf),
      ),
    ),
  ];
  const keyOf = ({ kind, namespace, name, of }: Dependent): string =>
    JSON.stringify([namespace, of.kind, of.name, kind === 'Service' ? '' : kind, name]);
  return [...new Map(all.map((one) => [keyOf(one), one]))]
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([, one]) => one);
}

type MovementFinder = (workload: KubeObject, related: RelatedObjects) => Moved | undefined;

function dependent(
  object: KubeObject,
  of: KubeObject,
  relation: Dependent['relation'],
  more: Partial<Dependent> = {},
): Dependent {
  return {
    ...refOf(object),
    of: refOf(of),
    relation,
    hosts: [],
    restartedBy: null,
    stranded: false,
    ...more,
  };
}

function aroundWorkload({ seen, part: { related } }: Moved, movementOf: MovementFinder): Dependent[] {
  const { object, before, after, live } = seen;
  const selectors = [...selecting(live ?? before, related.after), ...selecting(after, related.after)];
  const autoscaler = autoscalerOf(object, related.after);
  return [
    ...selectors.flatMap((one) => {
      if (one.kind !== 'Service') return [dependent(one, object, RELATIONS[one.kind] ?? 'selects')];
      return [
        dependent(one, object, 'selects', { stranded: isStranded(one, related, movementOf) }),
        ...routesTo(one, object, related, false),
      ];
    }),
    ...(autoscaler ? [dependent(autoscaler, object, 'scales')] : []),
  ];
}

function aroundService(
  { object }: ObjectEvidence,
  related: RelatedObjects,
  movementOf: MovementFinder,
): Dependent[] {
  const next = related.after.get('Service', refOf(object).namespace, refOf(object).name);
  const stranded =
    next && isStranded(next, related, movementOf)
      ? [dependent(next, object, 'selects', { stranded: true })]
      : [];
  return [...stranded, ...routesTo(object, object, related, next === undefined)];
}

function routesTo(
  service: KubeObject,
  of: KubeObject,
  related: RelatedObjects,
  stranded: boolean,
): Dependent[] {
  return routesNaming(service, related.after).flatMap((route) => {
    const hosts = distinct(hostsFor(route, refOf(service).name));
    return hosts.length > 0 ? [dependent(route, of, 'routes', { hosts, stranded })] : [];
  });
}

/** The hosts that go with a Namespace or a release. */
function routesWithin({ object, contents }: ObjectEvidence): Dependent[] {
  const ofKind = (pattern: RegExp): KubeObject[] => (contents ?? []).filter(({ kind }) => pattern.test(kind));
  const services = ofKind(/^Service$/).map((service) => refOf(service).name);
  return ofKind(/^(?:Ingress|HTTPRoute)$/).map((route) =>
    dependent(route, object, 'routes', {
      hosts: distinct(services.flatMap((name) => hostsFor(route, name))),
    }),
  );
}

/** It has pods now, and will have none. */
function isStranded(service: KubeObject, related: RelatedObjects, movementOf: MovementFinder): boolean {
  const { namespace, name } = refOf(service);
  const runs =
    (side: 'from' | 'to') =>
    (workload: KubeObject): boolean =>
      !workload.kind.endsWith('Job') &&
      (movementOf(workload, related)?.[side] ?? numberAt(workload, 'spec', 'replicas') ?? 1) > 0;
  return (
    selectedBy(related.before.get('Service', namespace, name), related.before).some(runs('from')) &&
    !selectedBy(service, related.after).some(runs('to'))
  );
}

function readersOf(seen: ObjectEvidence, related: RelatedObjects, movementOf: MovementFinder): Dependent[] {
  const { object, before, after } = seen;
  const keepsContent = holdsContent(object) && before && after && !changesContent(seen);
  if (!isReferable(object) || keepsContent) return [];
  return workloadsReading(object, related.after)
    .filter((workload) => workload.metadata.ownerReferences === undefined)
    .map((workload) =>
      dependent(workload, object, 'reads', { restartedBy: restartOf(object, movementOf(workload, related)) }),
    );
}
