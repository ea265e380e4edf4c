import type { Gap, Obstacle } from '../model/facts.ts';
import { type Json, type JsonPath, listAt, stringAt, valueAt } from '../util/json.ts';
import { secretMadeFor } from '../kube/links.ts';
import { describeObject, type KubeObject, refOf } from '../kube/object.ts';
import type { ImageAnswers, TargetChanges } from '../model/observation.ts';
import { redact } from '../redact/redact.ts';
import { isReferable, readsFrom, type Reference, referencesOf } from '../kube/references.ts';
import { hasStandIn } from '../kube/release.ts';
import { parseQuantity } from '../kube/quantity.ts';
import { containersOf } from '../kube/workload.ts';
import { clipped, count, quoted } from '../util/words.ts';
import type { RelatedObjects } from '../kube/related-objects.ts';
import type { Moved } from './movements.ts';
import type { QuotaFinding } from './quota.ts';
import { workloadsReading } from './readers.ts';
import { isParallel } from './rollout.ts';
import { imageChanges, makesPods, templateOf } from './workload.ts';

export interface Obstacles {
  obstacles: Obstacle[];
  gaps: Gap[];
}

/** Why a workload's new pods would not start, and what about that could not be told. */
export function obstaclesFor(
  movement: Moved,
  quota: QuotaFinding | undefined,
  images: ImageAnswers,
): Obstacles {
  const { seen, part } = movement;
  const result: Obstacles = { obstacles: [], gaps: [] };
  const clean = (text: string): string => clipped(redact(text, part.secrets), 600);
  const obstacle = (type: Obstacle['type'], reason: string): number =>
    result.obstacles.push({ ...refOf(seen.object), type, reason: clean(reason) });
  const gap = (code: Gap['code'], reason: string): number =>
    result.gaps.push({ subject: describeObject(refOf(seen.object)), code, reason: clean(reason) });

  if (quota?.obstacle) obstacle('quota', quota.obstacle);
  for (const reason of tinyLimits(movement)) obstacle('resources', reason);
  if (seen.pod?.outcome === 'rejected') obstacle('admission', seen.pod.note);
  if (seen.pod?.outcome === 'deferred') gap('deferred', `a pod of it could not be tried: ${seen.pod.note}`);
  if (waitsForUnreadyPod(movement))
    gap(
      'not-applied',
      'a StatefulSet updates no pod while one is not ready, so that pod may have to be deleted by hand',
    );
  for (const { to = '' } of imageChanges(seen)) {
    const answer = images.get(to);
    if (answer && 'failure' in answer)
      gap('not-readable', `whether ${quoted(to)} exists is not known: ${answer.failure}`);
    else if (answer?.digest === null) obstacle('image', `its registry has no image ${quoted(to)}`);
  }
  const inUse = new Set(referencesOf(seen.live ?? seen.before).map((reference) => JSON.stringify(reference)));
  for (const reference of movement.cause === 'change' && makesPods(movement)
    ? referencesOf(seen.after)
    : []) {
    const isNew = !inUse.has(JSON.stringify(reference));
    const state = stateOf(reference, refOf(seen.object).namespace, part.related);
    // An operator may fill a Secret from something else that the same change brings.
    const mayBeMade =
      reference.kind === 'Secret' && part.observations.some(({ after }) => after && makesSecrets(after));
    if (state === 'missing' && !mayBeMade)
      obstacle('reference', `${describeReference(reference)} will not exist`);
    else if (state !== 'present' && isNew && seen.dryRun === 'passed')
      gap('not-readable', `whether ${describeReference(reference)} exists cannot be read`);
  }
  return result;
}

/** Container runtimes refuse less memory than this, and the kubelet evicts a pod whose log outgrows its disk limit. */
const LEAST = [
  { resource: 'memory', bytes: 6 * 1024 ** 2, text: '6Mi' },
  { resource: 'ephemeral-storage', bytes: 4096, text: '4Ki' },
];

/** The server accepts `512m`, which is half a byte, and `512`, which is 512 bytes. */
function tinyLimits({ seen: { before, after } }: Moved): string[] {
  return LEAST.flatMap((least) => {
    const limitsOf = (workload: KubeObject | undefined): Map<string, Json | undefined> => {
      const template = templateOf(workload);
      const limitAt = (path: JsonPath): Json | undefined =>
        valueAt(template, ...path, 'resources', 'limits', least.resource);
      const scratch = listAt(template, 'spec', 'volumes').filter(() => least.resource !== 'memory');
      return new Map([
        ['the pod', limitAt(['spec'])],
        ...containersOf(template).map(({ name, path }) => [quoted(name), limitAt(path)] as const),
        ...scratch.map(
          (volume) =>
            [
              `volume ${quoted(stringAt(volume, 'name') ?? '')}`,
              valueAt(volume, 'emptyDir', 'sizeLimit'),
            ] as const,
        ),
      ]);
    };
    const old = limitsOf(before);
    return [...limitsOf(after)].flatMap(([name, limit]) => {
      const bytes = parseQuantity(limit);
      return bytes && bytes < least.bytes && limit !== old.get(name)
        ? `the ${least.resource} limit of ${name} is ${count(bytes, 'byte')}, and a container needs at least ${least.text}`
        : [];
    });
  });
}

function waitsForUnreadyPod({ seen: { object }, rollout, from, available }: Moved): boolean {
  const isOrdered = object.kind === 'StatefulSet' && !isParallel(object);
  return isOrdered && (rollout?.replaced ?? 0) > 0 && (available ?? Infinity) < (from ?? 0);
}

/** Workloads that the change leaves alone, and whose next pod will miss what it deletes. */
export function brokenReaders({ observations, related }: TargetChanges): Obstacle[] {
  return observations
    .filter(({ object, before }) => before && isReferable(object))
    .flatMap(({ object }) => {
      const { namespace } = refOf(object);
      return workloadsReading(object, related.after).flatMap((workload) =>
        (workload.kind === 'Job' ? [] : readsFrom(workload, object))
          .filter(
            (reference) =>
              stateOf(reference, namespace, related) === 'missing' &&
              stateOf(reference, namespace, { ...related, after: related.before }) === 'present',
          )
          .map((reference): Obstacle => ({
            ...refOf(workload),
            type: 'reference',
            reason: `${describeReference(reference)} will not exist`,
          })),
      );
    });
}

function stateOf(
  { kind, name, key, optional }: Reference,
  namespace: string | null,
  related: RelatedObjects,
): 'present' | 'missing' | 'unread' {
  if (optional || hasStandIn(name)) return 'present';
  const object = related.after.get(kind, namespace, name);
  if (!object)
    return related.before.get(kind, namespace, name) || related.absent.has(`${kind}/${namespace}/${name}`)
      ? 'missing'
      : 'unread';
  const hasKey =
    key === undefined ||
    ['data', 'stringData', 'binaryData'].some((field) => valueAt(object, field, key) !== undefined);
  return hasKey ? 'present' : 'missing';
}

function makesSecrets(object: KubeObject): boolean {
  return secretMadeFor(object) !== undefined || object.kind === 'SecretProviderClass';
}

function describeReference({ kind, name, key }: Reference): string {
  return `${key === undefined ? '' : `key ${quoted(key)} of `}${kind} ${quoted(name)}`;
}
