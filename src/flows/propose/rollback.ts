import { isDeepStrictEqual } from 'node:util';
import type { Access } from '../../cluster/access.ts';
import { fieldsOf, isChecksum } from '../../edit/goals.ts';
import { clusterFailure } from '../../footprint/facts.ts';
import { templateMatcher } from '../../footprint/template-match.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { diffFields, type FieldChange } from '../../kube/field-diff.ts';
import { nodesOf, withValue } from '../../util/json-edit.ts';
import type { JsonObject } from '../../util/json.ts';
import { LIMITS } from '../../util/limits.ts';
import { describeObject, type KubeObject, refOf } from '../../kube/object.ts';
import { isReferable } from '../../kube/references.ts';
import { releaseObject } from '../../kube/release.ts';
import { Refusal } from '../../model/verdict.ts';
import { listed } from '../../util/words.ts';
import { podTemplateOf, type Revision } from '../../kube/workload.ts';
import type { Rendering } from '../../render/rendering.ts';
import { type Base, clusterAmbiguity } from '../base.ts';
import type { Found } from './find-object.ts';
import { earlierVersions, type Version } from './history.ts';
import { rollbackNotes } from './rollback-notes.ts';

const NAME_THE_VERSION = 'Name the version that you want with `k8s.set_image`.';

interface Restoration {
  object: KubeObject;
  restore: (object: KubeObject) => KubeObject;
}

export interface Rollback {
  restored: Restoration[];
  hints: FieldChange[];
  notes: string[];
}

export async function rollbackOf(
  base: Base,
  found: Found,
  toRevision: number | undefined,
  access: Access,
): Promise<Rollback> {
  const then = await versionFor(base, found, toRevision, access);
  const template = podTemplateOf(then.object) ?? {};
  const rendering = await base.layout.render(found.unit);
  const restored: Restoration[] = [
    ...generatedInputs(template, then.rendering, rendering),
    ...checksummedInputs(template, podTemplateOf(found.object), then.rendering, rendering),
    { object: found.object, restore: (object) => withValue(object, ['spec', 'template'], template) },
  ];
  const [now, earlier] = [found, then].map(({ unit }) => unit.source.releases.map(releaseObject)[0]);
  const notes = await rollbackNotes(
    base.layout,
    { ...found, rendering },
    then,
    restored.map(({ object }) => object),
  );
  return { restored, hints: now && earlier ? fieldsOf({ before: now, wanted: earlier }) : [], notes };
}

/**
 * The version in Git that has an earlier revision's pod template. The cluster says which template that is,
 * but never supplies it: its copy has defaults, and may have values that were kept out of Git on purpose.
 */
async function versionFor(
  base: Base,
  found: Found,
  toRevision: number | undefined,
  access: Access,
): Promise<Version> {
  const what = describeObject(refOf(found.object));
  const present = podTemplateOf(found.object) ?? {};
  const history = await liveHistory(base, found, access);
  if (!history && toRevision !== undefined) {
    throw unavailable(
      `Revision numbers of ${what} exist only in the cluster, which was not read.`,
      'Leave out `toRevision` to restore the version before in Git.',
    );
  }
  const revision = history && chooseRevision(history.revisions, toRevision, what);
  const matches = templateMatcher(present, history && podTemplateOf(history.live));
  const isWanted = (template: JsonObject): boolean =>
    revision ? matches(template, revision.template) : !isDeepStrictEqual(template, present);
  if (isWanted(present)) {
    throw new Refusal(
      'no-effect',
      `Git already has the template of revision ${revision?.number} of ${what}; what runs was changed outside Git, or is not yet synced.`,
      'Have the controller sync the target, which restores it.',
    );
  }
  for await (const version of earlierVersions(base, found))
    if (isWanted(podTemplateOf(version.object) ?? present)) return version;
  const missing = revision ? `the template of revision ${revision.number}` : 'an earlier template';
  throw unavailable(
    `None of the last ${LIMITS.historyDepth} versions of its target in Git has ${missing} of ${what}.`,
    NAME_THE_VERSION,
  );
}

async function liveHistory(
  base: Base,
  { unit: { target }, object }: Found,
  access: Access,
): Promise<{ live: KubeObject; revisions: Revision[] } | undefined> {
  if (access.basis === 'git' || clusterAmbiguity(target, await base.layout.targets())) return undefined;
  const history = await attempt(
    access.open(target.context).then(async (cluster) => {
      const live = await cluster.live(object);
      return live && { live, revisions: await cluster.revisions(live) };
    }),
  );
  if (!history)
    throw unavailable(
      `${describeObject(refOf(object))} is in Git, but not in the cluster.`,
      'Have the controller sync the target first.',
    );
  if (!(history instanceof ProvisoError)) return history;
  if (history.code === 'forbidden') return undefined;
  const { subject, reason, remedy } = clusterFailure(target.name, history.message);
  throw unavailable(`${subject}: ${reason}.`, remedy);
}

function chooseRevision(
  [current, ...earlier]: Revision[],
  number: number | undefined,
  what: string,
): Revision {
  const chosen = number === undefined ? earlier[0] : earlier.find((revision) => revision.number === number);
  if (chosen) return chosen;
  if (earlier.length === 0)
    throw unavailable(`The cluster keeps no earlier revision of ${what}.`, NAME_THE_VERSION);
  const remedy = `Choose ${listed(
    earlier.map((revision) => String(revision.number)),
    10,
    'or',
  )}.`;
  if (number === current?.number)
    throw new Refusal('no-effect', `${what} is already at revision ${number}.`, remedy);
  throw unavailable(`The cluster does not keep revision ${number} of ${what}.`, remedy);
}

/**
 * A generated ConfigMap's name follows its content, so the old template names one that is gone, and that
 * content is part of the revision. Anything else that is gone would leave the pods unable to start.
 */
function generatedInputs(template: JsonObject, then: Rendering, now: Rendering): Restoration[] {
  const gone = then
    .changesTo(now)
    .filter(({ after, object }) => !after && isReferable(object))
    .filter(({ object }) => uses(template, object));
  return gone.map(({ object: old }) => {
    const object = old.kind === 'ConfigMap' ? now.find(old) : undefined;
    if (object) return { object, restore: (current) => withValue(current, ['data'], old.data) };
    throw new Refusal(
      'cannot-edit',
      `The earlier template uses ${describeObject(refOf(old))}, which Git no longer has, so its pods could not start.`,
      'Undo the commit that changed it with `git.revert`, or name the version that you want with `k8s.set_image`.',
    );
  });
}

/** A chart ties a ConfigMap to the pods by a checksum instead, which comes back only with the content. */
function checksummedInputs(
  template: JsonObject,
  present: JsonObject | undefined,
  then: Rendering,
  now: Rendering,
): Restoration[] {
  if (!diffFields(present, template).some(isChecksum)) return [];
  return then
    .changesTo(now)
    .flatMap(({ before, after }) =>
      before && after?.kind === 'ConfigMap' && uses(template, after)
        ? [{ object: after, restore: (current: KubeObject) => withValue(current, ['data'], before.data) }]
        : [],
    );
}

function uses(template: JsonObject, object: KubeObject): boolean {
  return nodesOf(template).some(
    ([path, value]) => value === refOf(object).name && /name$/i.test(String(path.at(-1))),
  );
}

function unavailable(message: string, remedy: string): Refusal {
  return new Refusal('facts-unavailable', message, remedy);
}
