import { isDeepStrictEqual } from 'node:util';
import type { WorkloadFact } from '../model/facts.ts';
import { type JsonObject, numberAt, valueAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import type { Observation, ObservedTarget } from '../model/observation.ts';
import { redact } from '../model/redact.ts';
import { hasStandIn } from '../model/release.ts';
import { containersOf, podTemplateOf, workloadKindOf } from '../model/workload.ts';
import { rolloutOf } from './rollout.ts';
import { templateMatcher } from './template-match.ts';
import { autoscalerOf, rangeOf, sizeOf } from './workload-size.ts';

/** What a change does to the pods of one object, if it has any. */
export function workloadFact(
  seen: Observation,
  { target, autoscalers, secrets }: ObservedTarget,
): WorkloadFact | undefined {
  const kind = workloadKindOf(seen.object);
  if (!kind) return undefined;
  const autoscaler = autoscalerOf(seen.object, autoscalers);
  const [countBefore, countAfter] = [seen.before, seen.after].map((object) =>
    valueAt(object, 'spec', 'replicas'),
  );
  const { from, to, available } = sizeOf(seen, kind, autoscaler !== undefined);
  const templateChanges = changesTemplate(seen);
  const next = seen.applied ?? seen.after;
  const counted = from !== null && to !== null;
  const rollout =
    counted && next && (templateChanges || resumes(seen)) ? rolloutOf(next, from, to) : undefined;
  const floor = rollout ? rollout.floor : to;
  // A size that is unknown does not matter to a change that cannot move it.
  const unknownPods = from === to && !templateChanges ? 0 : null;
  return {
    target: target.name,
    ...refOf(seen.object),
    replicas: { from, to },
    ...revisionOf(seen, templateChanges),
    pods: counted
      ? { replaced: rollout?.replaced ?? 0, added: Math.max(0, to - from), removed: Math.max(0, from - to) }
      : { replaced: unknownPods, added: unknownPods, removed: unknownPods },
    minAvailable: floor === null || available === null ? null : Math.min(floor, available),
    scalable: kind.sizedBy === 'replicas',
    templateChanges,
    setsReplicas: seen.before !== undefined && countAfter !== undefined && countAfter !== countBefore,
    autoscaler: autoscaler ? rangeOf(autoscaler) : null,
    images: imagesOf(seen, secrets),
  };
}

function templateOf(object: KubeObject | null | undefined): JsonObject | undefined {
  return object ? podTemplateOf(object) : undefined;
}

/** Against the live template where it was read, so that overwriting a manual change counts as a rollout. */
function changesTemplate({ before, after, live, applied }: Observation): boolean {
  const [old, wanted, running] = [before, after, live].map(templateOf);
  if (!wanted || live === null) return false;
  // A stand-in never equals the live value, so only Git can tell.
  if (!running || hasStandIn(JSON.stringify(wanted)))
    return old !== undefined && !isDeepStrictEqual(old, wanted);
  return applied
    ? !isDeepStrictEqual(running, templateOf(applied))
    : !templateMatcher(old, running)(wanted, running);
}

/** Unpausing starts the rollout that was held back. */
function resumes({ live }: Observation): boolean {
  return (
    valueAt(live, 'spec', 'paused') === true &&
    (numberAt(live, 'status', 'updatedReplicas') ?? 0) < (numberAt(live, 'status', 'replicas') ?? 0)
  );
}

function revisionOf(
  seen: Observation,
  templateChanges: boolean,
): Pick<WorkloadFact, 'revision' | 'rollback'> {
  const [current, ...earlier] = seen.revisions;
  const wanted = templateOf(seen.after);
  if (!current || !wanted) {
    const isFirst = seen.live === null && wanted && workloadKindOf(seen.object)?.history;
    return { revision: { from: current?.number ?? null, to: isFirst ? 1 : null }, rollback: null };
  }
  const from = current.number;
  if (!templateChanges) return { revision: { from, to: from }, rollback: null };
  const matches = templateMatcher(templateOf(seen.before), templateOf(seen.live));
  const restored = earlier.find(({ template }) => matches(wanted, template));
  if (!restored) return { revision: { from, to: from + 1 }, rollback: null };
  return {
    revision: { from, to: restored.number },
    rollback: { becomes: from + 1, previous: earlier[0]?.number ?? restored.number },
  };
}

function imagesOf({ before, after, live }: Observation, secrets: readonly string[]): WorkloadFact['images'] {
  const running = containersOf(templateOf(live === undefined ? before : live));
  const show = (image: string | undefined): string | null =>
    image === undefined ? null : redact(image, secrets);
  return containersOf(templateOf(after)).flatMap(({ name, image }) => {
    const from = running.find((container) => container.name === name)?.image;
    return from === image ? [] : [{ container: name, from: show(from), to: show(image) }];
  });
}
