import { identityOf, refOf } from '../../kube/object.ts';
import { ObjectSet } from '../../kube/related-objects.ts';
import type { Facts } from '../../model/facts.ts';
import type { TargetChanges } from '../../model/observation.ts';
import { bareTarget } from '../../model/target.ts';
import type { CapacityFact, Plan, PlanGap, ResourceFact } from '../../model/terraform.ts';
import { quoted } from '../../util/words.ts';
import { factsOf } from '../facts.ts';
import type { Change } from './document.ts';
import { isKubernetesType, type PlannedObject, plannedObjectOf } from './kubernetes-objects.ts';
import type { Aspect } from './levels.ts';
import type { Secrets } from './secrets.ts';
import { isMarked } from './values.ts';

/** The aspects of a manifest under the names that a plan gives them. Any other is unclassified, which is L3. */
const ASPECTS = new Map<string, Aspect>([
  ['metadata', 'metadata'],
  ['scale', 'capacity'],
  ['image', 'config'],
  ['workload', 'config'],
  ['config', 'config'],
  ['network', 'network'],
  ['access', 'access'],
  ['privilege', 'privileged'],
  ['deletion', 'deletion'],
  ['data', 'data'],
  ['database', 'database'],
]);

export interface KubernetesFindings {
  byChange: Map<Change, { object: NonNullable<ResourceFact['object']>; aspects: Aspect[] | undefined }>;
  capacity: CapacityFact[];
  unknown: PlanGap[];
  undo: { kind: Plan['undo']; losses: string[] }[];
}

type Planned = PlannedObject & { change: Change; address: string };

/** Measures a plan's Kubernetes resources with the code that measures manifests. `changes` includes unchanged ones. */
export function measureKubernetes(changes: readonly Change[], secrets: Secrets): KubernetesFindings {
  const all = changes
    .filter(({ type, isData }) => !isData && isKubernetesType(type))
    .map((change) => ({ ...plannedObjectOf(change), change, address: secrets.address(change.address) }));
  const measured = byCluster(all.filter(({ sides }) => sides)).map(factsOfCluster);
  const objects = new Map(measured.flatMap((facts) => facts.objects).map((one) => [one.target, one]));
  const acting = all.filter(({ change }) => acts(change));
  const hide = (text: string, otherwise: string): string => (secrets.hidesKey(text) ? otherwise : text);
  const hasHiddenCount = ({ change: { unknown, beforeSensitive, afterSensitive } }: Planned): boolean =>
    [unknown, beforeSensitive, afterSensitive].some(
      (mask) => isMarked(mask, 'spec', 'replicas') || isMarked(mask, 'manifest', 'spec', 'replicas'),
    );
  const hidden = new Set(acting.filter(hasHiddenCount).map(({ address }) => address));
  const counted = measured
    .flatMap(({ workloads }) => workloads)
    .map((workload) => ({
      ...workload,
      isKnown: workload.pods.replaced !== null && !hidden.has(workload.target),
    }));
  const gap = (address: string, reason: string): PlanGap => ({ subject: quoted(address), reason });
  return {
    byChange: new Map(
      acting.map(({ change, address, object, hasUnknownNamespace }) => {
        const { kind, namespace, name } = refOf(object);
        const shown =
          namespace && (hasUnknownNamespace ? '(known after apply)' : hide(namespace, '(sensitive)'));
        const found = objects.get(address)?.aspects.map((aspect) => ASPECTS.get(aspect) ?? 'other');
        // An update that changes no field of the manifest is left to the rules for any other resource.
        const aspects = found?.length === 0 ? undefined : found;
        return [
          change,
          {
            object: { kind: hide(kind, 'Object'), namespace: shown, name: hide(name, '(sensitive)') },
            aspects,
          },
        ];
      }),
    ),
    capacity: counted.flatMap(({ isKnown, target, replicas, pods, scalable, cause }) => {
      const [added = 0, removed = 0, replaced = 0] = [pods.added, pods.removed, pods.replaced].map(
        (n) => n ?? 0,
      );
      if (!isKnown || added + removed + replaced === 0) return [];
      const isDeleted =
        cause === 'cascade' || (cause === 'change' && objects.get(target)?.action === 'delete');
      const size = { from: replicas.from, to: replicas.to ?? 0, added, removed, replaced };
      return { address: target, unit: 'pod', ...size, scalable: scalable && !isDeleted };
    }),
    unknown: [
      ...acting.flatMap(({ address, sides, object, change, hasUnknownNamespace }) => [
        ...(hasUnknownNamespace || secrets.hidesKey(refOf(object).namespace ?? '')
          ? [gap(address, 'its namespace is sensitive or known only after apply')]
          : []),
        ...(!sides || hasUnknownContent(change)
          ? [gap(address, 'the plan does not show all that it changes in the cluster')]
          : []),
      ]),
      ...counted.flatMap(({ isKnown, target }) =>
        isKnown ? [] : gap(target, 'the plan does not show the number of its pods'),
      ),
      ...measured
        .flatMap(({ unknown }) => unknown)
        .map(({ subject, reason }) => ({
          subject: hide(subject, 'A Kubernetes object'),
          reason: hide(reason, 'what its change does is not known'),
        })),
    ],
    undo: measured.map(({ undo }) => ({
      kind: undo.kind,
      losses: undo.losses.map((loss) => hide(loss, 'what a Kubernetes object with a sensitive name holds')),
    })),
  };
}

function acts({ action, creates }: Change): boolean {
  return creates || action === 'update' || action === 'delete';
}

/** A value that is known only after apply is missing from the manifest, which is no proof that nothing changes. */
function hasUnknownContent({ action, unknown }: Change): boolean {
  return action === 'update' && ['spec', 'manifest', 'data'].some((key) => isMarked(unknown, key));
}

/** Two resources with one name must be in different clusters, through different providers. */
function byCluster(all: readonly Planned[]): Planned[][] {
  const clusters: Planned[][] = [];
  for (const same of Map.groupBy(all, ({ object }) => identityOf(object)).values())
    for (const [index, one] of same.entries()) (clusters[index] ??= []).push(one);
  return clusters;
}

/** Each resource is a target of its own, named by its address, so that the facts lead back to it. */
function factsOfCluster(all: readonly Planned[]): Facts {
  const setOf = (side: 'before' | 'after'): ObjectSet =>
    new ObjectSet(all.flatMap(({ sides }) => sides?.[side] ?? []));
  const related = { before: setOf('before'), after: setOf('after'), absent: new Set<string>(), unread: [] };
  const observed = all
    .filter(({ change }) => acts(change))
    .map(({ change, address, object, sides }): TargetChanges => ({
      target: bareTarget(address),
      observations: [
        {
          object,
          before: sides?.before,
          after: sides?.after,
          live: undefined,
          revisions: [],
          dryRun: 'not-run',
          note: null,
          isReplaced: change.action === 'replace',
        },
      ],
      secrets: [],
      related,
    }));
  return factsOf({ basis: 'git', measuredAt: new Date(0).toISOString(), observed });
}
